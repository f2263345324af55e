// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Finds the entries of CPython's dictionaries, and an instance's attributes.
#pragma once

#include "runtime/context/env.h"
#include "runtime/python/spans_layout.h"

#define WICK_PYTHON_INLINE_VALUES 4  // Py_TPFLAGS_INLINE_VALUES

struct wick_python_dict {
  __u64 keys;    // a PyDictKeysObject
  __u64 values;  // an array, or 0 if each follows its key
};

struct wick_python_entries {
  __u64 first_key;
  __u64 count;
  __u64 stride;
};

WICK_INLINE struct wick_python_entries wick_python_entries_of(
    const struct wick_python_objects* python, __u64 keys) {
  const __u64 sizes = wick_peek(keys + 8);
  struct wick_python_entries found = {0, 0, 24};
  if (python->minor <= 10) {
    found.first_key = keys + 48 + sizes * (sizes <= 0xff ? 1 : sizes <= 0xffff ? 2 : 4);
    found.count = wick_peek(keys + 32);
    return found;
  }
  // Only keys of mixed types have a hash before each.
  const __u64 hash_bytes = (sizes >> 16 & 0xff) == 0 ? 8 : 0;
  found.first_key = keys + 32 + (1ULL << (sizes >> 8 & 31)) + hash_bytes;
  found.count = wick_peek(keys + 24);
  found.stride = 16 + hash_bytes;
  return found;
}

WICK_INLINE __u64 wick_python_type(const struct wick_python_objects* python, __u64 object) {
  return wick_peek(object + python->head - 8);
}

WICK_INLINE struct wick_python_dict wick_python_dict_at(const struct wick_python_objects* python,
                                                        __u64 dict) {
  struct wick_python_dict found = {wick_peek(dict + python->head + 16),
                                   wick_peek(dict + python->head + 24)};
  if (found.values != 0 && python->minor >= 13) found.values += 8;
  return found;
}

// From 3.11 an instance has no dictionary until one is asked for, and its class has the keys.
WICK_INLINE struct wick_python_dict wick_python_attributes(const struct wick_python_objects* python,
                                                           __u64 object) {
  const __u64 type = wick_python_type(python, object);
  const __u64 fields = type + python->head;
  if (python->minor <= 10)
    return wick_python_dict_at(python, wick_peek(object + wick_peek(fields + 272)));
  const __u64 dict = wick_peek(object - (python->head > 16 ? 8 : 24));
  struct wick_python_dict found = {wick_peek(type + python->type_keys), 0};
  if (python->minor == 11) {
    found.values = wick_peek(object - 32);
  } else if (python->minor == 12) {
    found.values = dict & 1 ? dict + 1 : 0;
  } else if (wick_peek(fields + 152) & WICK_PYTHON_INLINE_VALUES) {
    const __u64 values = object + wick_peek(fields + 16);
    found.values = wick_peek8(values + 3) != 0 ? values + 8 : 0;
  }
  return found.values != 0 ? found : wick_python_dict_at(python, dict);
}
