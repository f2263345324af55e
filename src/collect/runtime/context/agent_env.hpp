// env.h over the current Reading. Include it before any reader.
#pragma once

#include "runtime/context/reading.hpp"

#define WICK_ROUTINE [[maybe_unused]] static inline
#include "runtime/context/env.h"

WICK_INLINE __u64 wick_peek(__u64 address) {
  return address < WICK_PAGE_BYTES ? 0
                                   : wick::runtime::context::Reading::current->memory.word(address);
}

WICK_INLINE const void* wick_context_words() {
  return wick::runtime::context::Reading::current->words;
}

WICK_INLINE const wick_thread* wick_context_thread() {
  return wick::runtime::context::Reading::current->thread;
}

WICK_ROUTINE int wick_note(__u64 tag, __u64 form, __u64 address, __u64 bytes) {
  auto& reading = *wick::runtime::context::Reading::current;
  const size_t head = reading.notes.size();
  if (head > WICK_MAX_CONTEXT_WORDS) return 0;
  bytes = std::min<__u64>(bytes, WICK_MAX_NOTE_BYTES);
  reading.notes.resize(head + 1 + (bytes + 7) / 8);
  const bool is_read = reading.memory.read(
      address, {reinterpret_cast<uint8_t*>(reading.notes.data() + head + 1), bytes});
  reading.notes[head] = wick_note_head(tag, is_read ? form : __u64{WICK_NOTE_UNREADABLE}, bytes);
  return 0;
}

WICK_ROUTINE __u64 wick_hint(__u64 /*first*/, __u64 /*second*/) {
  return 0;
}

WICK_ROUTINE int wick_set_hint(__u64 /*first*/, __u64 /*second*/, __u64 /*hint*/) {
  return 0;
}
