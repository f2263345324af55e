// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// The readers of a thread's context. docs/internals/context-readers.md has the path that each
// takes.
#pragma once

#include "runtime/context/published.h"
#include "runtime/hotspot/spans.h"
#include "runtime/python/spans.h"
#include "runtime/v8/spans.h"
