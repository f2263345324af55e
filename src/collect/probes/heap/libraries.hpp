// Guesses where a program that has yet to start will get its allocator from, so that its first
// allocation is seen. A wrong guess costs nothing: probes act only in a file that is mapped.
#pragma once

#include <string>
#include <vector>

#include "sandbox/reader.hpp"

namespace wick::heap {

// Its loader, which for musl is the C library, glibc, those of its own and the preloaded libraries
// that are named like an allocator, and lastly itself: at most 9 handles, and none for a Go
// program. The program is to have Wick's own environment.
std::vector<Fd> likely_allocators(const std::string& program, sandbox::Reader& reader);

}  // namespace wick::heap
