// The agent's side of the readers of context: for a thread that is asleep, and to find a layout.
#pragma once

#include <cstring>
#include <utility>
#include <vector>

#include "runtime/context/layout.h"
#include "runtime/memory.hpp"

namespace wick::runtime::context {

// While one lives, the readers on this thread read that process. Borrows its arguments.
struct Reading {
  Reading(const Memory& of, const void* layout = nullptr, const wick_thread* handles = nullptr)
      : memory(of), words(layout), thread(handles), outer(std::exchange(current, this)) {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { current = outer; }

  static inline thread_local Reading* current = nullptr;

  const Memory& memory;
  const void* words;
  const wick_thread* thread;
  Reading* outer;
  std::vector<uint64_t> notes;
};

// What the kernel would have noted.
std::vector<uint64_t> take_notes(const Memory& memory, const wick_context_layout& layout,
                                 const wick_thread& thread);

template <typename Words>
wick_context_layout make_layout(wick_context_kind kind, const Words& words) {
  wick_context_layout layout{kind};
  static_assert(sizeof words <= sizeof layout.words);
  std::memcpy(layout.words, &words, sizeof words);
  return layout;
}

}  // namespace wick::runtime::context
