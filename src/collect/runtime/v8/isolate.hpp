// Finds the way from a thread to the values of its AsyncLocalStorages. Reads 8 KiB of its
// thread-local storage.
#pragma once

#include "runtime/v8/heap.hpp"

namespace wick::runtime::v8 {

// wick_v8_spans::frame, from the code of the function that gives it. 0 if there is none.
uint32_t find_context_frame(const elf::ElfFile& file);

// wick_v8_spans::isolate. Nothing for a thread that runs no JavaScript.
std::optional<uint64_t> find_isolate(const Heap& heap, uint64_t thread_pointer);

}  // namespace wick::runtime::v8
