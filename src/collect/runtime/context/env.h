// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// All that a reader of context may ask of the outside world. The file that includes a reader
// defines these, and WICK_ROUTINE: in the kernel that is a function which the verifier checks only
// once, so it takes and gives only numbers.
#pragma once

#include "runtime/context/layout.h"

// Zero if it cannot be read, so a chain of reads needs checking only at its end.
WICK_INLINE __u64 wick_peek(__u64 address);

// These two are null only as far as the verifier knows.
WICK_INLINE const void* wick_context_words(void);
WICK_INLINE const struct wick_thread* wick_context_thread(void);

// Copies a text or an id. One that is too long is cut.
WICK_ROUTINE int wick_note(__u64 tag, __u64 form, __u64 address, __u64 bytes);

// A number that is only a hint, for whatever the two words stand for. Zero if there is none.
WICK_ROUTINE __u64 wick_hint(__u64 first, __u64 second);
WICK_ROUTINE int wick_set_hint(__u64 first, __u64 second, __u64 hint);

WICK_INLINE __u32 wick_peek32(__u64 address) {
  // Within one word, which cannot reach into the next page.
  return wick_peek(address & ~7ULL) >> 8 * (address & 7);
}

WICK_INLINE __u8 wick_peek8(__u64 address) {
  return wick_peek32(address);
}

// The address of the thread's copy, or 0 if it has none yet.
WICK_INLINE __u64 wick_tls_address(const struct wick_tls* tls, __u64 thread_pointer) {
  if (tls->module == 0) return thread_pointer + tls->offset;
  // glibc's vector of modules has two words for each, and its length just before them.
  const __u64 vector = wick_peek(thread_pointer + (WICK_ARM64 ? 0 : 8));
  const __u64 block =
      tls->module <= wick_peek(vector - 16) ? wick_peek(vector + 16 * tls->module) : 0;
  return block == 0 || block == ~0ULL ? 0 : block + tls->offset;
}
