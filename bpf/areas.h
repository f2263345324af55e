// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Finds the memory area at an address in the kernel's own tree, so there is no copy of a process's
// mappings to go stale at a fork, exec, dlopen or pid reuse.
//
// bpf_find_vma would do, but it works only once per interrupt. These walks take no lock; they use
// only faultless reads and check their answer, so a concurrent change gives AREA_UNKNOWN.
#pragma once

#include "maps.h"

enum area_result { AREA_FOUND, AREA_NONE, AREA_UNKNOWN, AREA_DESCEND };

// lib/maple_tree.c: a pointer to a node carries the node's type in its low byte.
#define MAPLE_LEAF 1
#define MAPLE_RANGE 2
#define MAPLE_GAP_RANGE 3
#define MAPLE_GAP_RANGE_PIVOTS 9
#define MAPLE_MAX_HEIGHT 8
#define RED_BLACK_MAX_HEIGHT 40

static __always_inline int read_area(struct wick_env* env, struct vm_area_struct* area,
                                     __u64 address) {
  env->area.start = BPF_CORE_READ(area, vm_start);
  env->area.end = BPF_CORE_READ(area, vm_end);
  env->area.flags = BPF_CORE_READ(area, vm_flags);
  env->area.file_offset = BPF_CORE_READ(area, vm_pgoff) * settings.page_bytes;
  env->area.file = BPF_CORE_READ(area, vm_file);
  env->area.next = env->area.end;
  const int holds = address >= env->area.start && address < env->area.end;
  return holds && BPF_CORE_READ(area, vm_mm) == env->mm ? AREA_FOUND : AREA_UNKNOWN;
}

// Replaces env->tree_node by its child that covers the address.
__noinline int descend_maple_node(__u64 address) {
  struct wick_env* env = get_env();
  if (!env || !bpf_core_field_exists(struct mm_struct, mm_mt)) return AREA_UNKNOWN;
  if (bpf_core_field_size(struct maple_range_64, pivot) != MAPLE_RANGE_PIVOTS * 8 ||
      bpf_core_field_size(struct maple_arange_64, pivot) != MAPLE_GAP_RANGE_PIVOTS * 8) {
    return AREA_UNKNOWN;
  }
  const __u32 type = env->tree_node >> 3 & 15;
  if (type != MAPLE_LEAF && type != MAPLE_RANGE && type != MAPLE_GAP_RANGE) return AREA_UNKNOWN;
  const char* node = (char*)(env->tree_node & ~0xffULL);

  const int has_gaps = type == MAPLE_GAP_RANGE;
  const __u32 pivot_count = has_gaps ? MAPLE_GAP_RANGE_PIVOTS : MAPLE_RANGE_PIVOTS;
  const char* first_pivot = node + (has_gaps ? FIELD_OFFSET(struct maple_arange_64, pivot)
                                             : FIELD_OFFSET(struct maple_range_64, pivot));
  const char* first_slot = node + (has_gaps ? FIELD_OFFSET(struct maple_arange_64, slot)
                                            : FIELD_OFFSET(struct maple_range_64, slot));
  const __u64* pivots = env->tree_pivots;
  if (bpf_probe_read_kernel(env->tree_pivots, sizeof env->tree_pivots, first_pivot))
    return AREA_UNKNOWN;
  __u32 slot = pivot_count;
  env->leaf_last = env->tree_last;
  env->leaf_slots = type == MAPLE_LEAF ? (__u64*)first_slot : 0;
#pragma unroll
  for (__u32 i = 0; i < MAPLE_RANGE_PIVOTS; ++i) {
    if (i < pivot_count && pivots[i] >= address) {
      slot = i;
      env->tree_last = pivots[i];
      break;
    }
  }
  env->tree_node = read_kernel_word(first_slot + 8 * slot);
  if (type != MAPLE_LEAF) return AREA_DESCEND;
  env->area.next = env->tree_last + 1;
  return env->tree_node ? read_area(env, (void*)env->tree_node, address) : AREA_NONE;
}

// One slot of the leaf that the last lookup ended in. Zero once there is no more to skip.
__noinline int skip_leaf_slot(__u64 slot) {
  struct wick_env* env = get_env();
  if (!env || !env->leaf_slots || slot >= MAPLE_RANGE_PIVOTS) return 0;
  const __u64 last = env->tree_pivots[slot];
  if (env->area.next == 0 || last > env->leaf_last) return 0;
  if (last < env->area.next) return 1;
  struct vm_area_struct* area = (void*)read_kernel_word(env->leaf_slots + slot);
  if (area && (BPF_CORE_READ(area, vm_flags) & VM_EXEC)) return 0;
  env->area.next = last + 1;
  return 1;
}

// Moves env->area.next past gaps and areas without code, at a tenth of the cost of looking each up.
__noinline int skip_data_areas(void) {
  if (!bpf_core_field_exists(struct mm_struct, mm_mt)) return 0;
  for (int slot = 0; slot < MAPLE_RANGE_PIVOTS; ++slot) {
    if (!skip_leaf_slot(slot)) break;
  }
  return 0;
}

// Likewise for the red-black tree, where tree_last is the start of the nearest area above.
__noinline int descend_red_black_node(__u64 address) {
  struct wick_env* env = get_env();
  if (!env || !bpf_core_field_exists(struct mm_struct___before_6_1, mm_rb)) return AREA_UNKNOWN;
  struct rb_node* node = (void*)env->tree_node;
  if (!node) {
    env->area.next = env->tree_last;
    return AREA_NONE;
  }
  struct vm_area_struct* area = (void*)CONTAINER(node, struct vm_area_struct___before_6_1, vm_rb);
  const __u64 start = BPF_CORE_READ(area, vm_start);
  if (address < start) {
    env->tree_last = start;
    env->tree_node = (__u64)BPF_CORE_READ(node, rb_left);
  } else if (address >= BPF_CORE_READ(area, vm_end)) {
    env->tree_node = (__u64)BPF_CORE_READ(node, rb_right);
  } else {
    return read_area(env, area, address);
  }
  return AREA_DESCEND;
}

// Fills env->area. With AREA_NONE only its `next` is set.
__noinline int look_up_area(__u64 address) {
  struct wick_env* env = get_env();
  if (!env) return AREA_UNKNOWN;
  struct mm_struct* mm = env->mm;
  if (bpf_core_field_exists(struct mm_struct, mm_mt)) {
    env->tree_node = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
    env->tree_last = ~0ULL;
    for (int height = 0; height < MAPLE_MAX_HEIGHT; ++height) {
      const int result = descend_maple_node(address);
      if (result != AREA_DESCEND) return result;
    }
  } else if (bpf_core_field_exists(struct mm_struct___before_6_1, mm_rb)) {
    env->tree_node = (__u64)BPF_CORE_READ((struct mm_struct___before_6_1*)mm, mm_rb.rb_node);
    env->tree_last = 0;
    for (int height = 0; height < RED_BLACK_MAX_HEIGHT; ++height) {
      const int result = descend_red_black_node(address);
      if (result != AREA_DESCEND) return result;
    }
  }
  return AREA_UNKNOWN;
}

// A JIT that maps its code twice does so through a shared file, which is no program.
static __always_inline int has_private_file(const struct area* area) {
  return area->file && !(area->flags & (VM_MAYSHARE | VM_HUGETLB));
}

static __always_inline void note_neighbour(const struct wick_env* env, int result,
                                           struct wick_neighbour* neighbour) {
  const struct area* area = &env->area;
  const int is_its =
      result == AREA_FOUND && area->file == env->file_above && has_private_file(area);
  neighbour->base = is_its ? area->start - area->file_offset : 0;
  neighbour->is_touching_code =
      (area->flags & VM_EXEC) && (area->start == env->hole.end || area->end == env->hole.start);
}

static __always_inline __u64 find_moved_text(struct wick_env* env) {
  int result = look_up_area(env->hole.end);
  if (result == AREA_NONE) result = look_up_area(env->area.next);
  env->file_above = env->area.file;
  note_neighbour(env, result, &env->above);
  if (env->above.base == 0 || env->above.base >= env->hole.end) return 0;
  note_neighbour(env, look_up_area(env->hole.start - 1), &env->below);
  if (env->below.base == 0) note_neighbour(env, look_up_area(env->above.base), &env->below);
  return wick_moved_text_base(&env->below, env->hole.start, &env->above);
}

// As look_up_area, but code that was moved off its file is given that file again.
static __always_inline int look_up_code(struct wick_env* env, __u64 address) {
  const int result = look_up_area(address);
  if (result != AREA_FOUND || !(env->area.flags & VM_EXEC) || has_private_file(&env->area)) {
    return result;
  }
  env->hole = env->area;
  const __u64 base = find_moved_text(env);
  env->area = env->hole;
  env->leaf_slots = 0;
  if (base != 0) {
    env->area.file = env->file_above;
    env->area.file_offset = env->area.start - base;
    env->area.flags = VM_EXEC;
  }
  return AREA_FOUND;
}
