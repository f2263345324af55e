// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Which runtimes have which kind of walker; walkers.h describes the kinds.
// Compiled as BPF C and as C++.
#pragma once

#include "runtime/layout.h"

#define WICK_FRAME_WALKERS(X) \
  X(python, PYTHON)           \
  X(v8, V8)                   \
  X(hotspot, HOTSPOT) X(php, PHP) X(ruby, RUBY) X(perl, PERL) X(dotnet, DOTNET) X(beam, BEAM)

// Each of these has a frame walker too.
#define WICK_CHAIN_WALKERS(X) \
  X(python, PYTHON) X(php, PHP) X(ruby, RUBY) X(perl, PERL) X(beam, BEAM)

// A set of runtimes has one bit for each wick_runtime_kind.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a term of the set below
#define WICK_WALKER_BIT(name, KIND) | 1ULL << WICK_RUNTIME_##KIND
#define WICK_ALL_WALKERS (0 WICK_FRAME_WALKERS(WICK_WALKER_BIT))
