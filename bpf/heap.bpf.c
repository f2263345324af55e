// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
// Follows malloc and free in the processes that the agent has put these probes in. A stack is sent
// once and then counted here, so a program that allocates fast cannot fill the ring buffer.

// A uprobe's program can be preempted by another thread's.
#define SCRATCH_SLOTS 8
// A process with a language runtime is left out of these profiles.
#define SKIPS_RUNTIMES

#include "sample.h"
#include "wick/heap_abi.h"
#include "wick/stratified.h"

#define MAX_ALLOCATING_THREADS 16384
#define MAX_NESTED_BYTES 8192  // of stack, between one of an allocator's entries and another
#define MAX_BLOCK_BYTES (1ULL << 48)

const volatile __u32 follows_blocks = 0;

// One sample in this many. The agent sets it.
__u64 sampling_bytes = 0;

// A thread's outermost call of the allocator.
struct call {
  __u64 sp;  // 0: it has returned
  __u64 function;
  __u64 return_address;
  __u64 weight;       // 0: not sampled
  __u64 result_at;    // posix_memalign's
  __u64 old_address;  // realloc's, which stays if that fails
  struct wick_block old;
};

struct allocating_thread {
  struct call call;
  struct wick_strata strata;
  struct wick_strata before_call;
};

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, MAX_ALLOCATING_THREADS);
  __type(key, __u64);
  __type(value, struct allocating_thread);
} allocating SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_BLOCKS);
  __type(key, struct wick_block_key);
  __type(value, struct wick_block);
} blocks SEC(".maps");

// By stack.
struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, WICK_MAX_HEAP_STACKS);
  __type(key, __u64);
  __type(value, struct wick_allocated);
} allocated SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, WICK_MAX_HEAPS);
  __type(key, struct wick_process_key);
  __type(value, struct wick_heap);
} heaps SEC(".maps");

static __always_inline struct wick_block_key block_key(__u64 address) {
  struct task_struct* task = sampled_task();
  const __u64 start_ns = BPF_CORE_READ(task, group_leader, start_time);
  return (struct wick_block_key){{start_ns, local_pid(task), BPF_CORE_READ(task, self_exec_id)},
                                 address};
}

static __always_inline struct wick_heap* own_heap(void) {
  const struct wick_block_key key = block_key(0);
  struct wick_heap* heap = bpf_map_lookup_elem(&heaps, &key.process);
  if (heap) return heap;
  const struct wick_heap empty = {};
  bpf_map_update_elem(&heaps, &key.process, &empty, BPF_NOEXIST);
  return bpf_map_lookup_elem(&heaps, &key.process);
}

__noinline int count_sample(int is_missed) {
  struct wick_heap* heap = own_heap();
  if (heap) __sync_fetch_and_add(is_missed ? &heap->missed : &heap->samples, 1);
  return 0;
}

// What a program frees on its way out was live at its end.
__noinline int forget_block(__u64 address) {
  if (!follows_blocks || address == 0) return 0;
  const struct wick_block_key key = block_key(address);
  if (!bpf_map_lookup_elem(&blocks, &key)) return 0;
  const struct wick_heap* heap = bpf_map_lookup_elem(&heaps, &key.process);
  if (!heap || !heap->is_exiting) bpf_map_delete_elem(&blocks, &key);
  return 0;
}

static __always_inline void release_scratch(struct wick_env* env) {
  __sync_fetch_and_add(&env->users, -1);
}

static __always_inline struct wick_env* claim_scratch(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  __sync_fetch_and_add(&env->users, 1);
  if (*(volatile __u64*)&env->users == 1) return env;
  release_scratch(env);
  return 0;
}

// Leaves the stack's identity in the sample's tag.
__noinline int tag_stack(void) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  const struct wick_process_key* process = &env->sample.process;
  __u64 tag = mix(mix(env->sample.status, process->start_ns),
                  (__u64)process->pid << 32 | process->exec_count);
  // What the agent has yet to walk may differ.
  if (env->sample.status == WICK_WALK_NEEDS_TABLE) tag = mix(tag, bpf_ktime_get_ns());
  const __u64 words = words_used(env);
  for (__u64 i = 0; i < SAMPLE_WORDS && i < words; ++i) tag = mix(tag, env->words[i]);
  env->sample.tag = tag;
  return 0;
}

// Zero if there was no room for it.
__noinline int record_sample(__u64 address, __u64 weight) {
  struct wick_env* env = get_env();
  if (!env) return 0;
  const struct wick_block block = {env->sample.tag, weight};
  struct wick_allocated* sum = bpf_map_lookup_elem(&allocated, &block.stack);
  if (!sum) {
    const struct wick_allocated none = {};
    if (bpf_map_update_elem(&allocated, &block.stack, &none, BPF_NOEXIST) == 0 &&
        !send_sample(env)) {
      bpf_map_delete_elem(&allocated, &block.stack);
    }
    sum = bpf_map_lookup_elem(&allocated, &block.stack);
    if (!sum) return 0;
  }
  __sync_fetch_and_add(&sum->squares, (weight >> 10) * (weight >> 10));
  __sync_fetch_and_add(&sum->bytes, weight);
  const struct wick_block_key key = {env->sample.process, address};
  return !follows_blocks || bpf_map_update_elem(&blocks, &key, &block, BPF_ANY) == 0;
}

// As a function returns, its stack is as it was on entry. Walking from there names the leaf by what
// the program called.
static __always_inline int sample_block(const struct call* call, __u64 address) {
  struct wick_env* env = claim_scratch();
  if (!env) return 0;
  int is_recorded = 0;
  if (begin_sample() && env->mm) {
    int status = begin_user_walk();
    env->late.walk.pc = call->function;
    if (status == WICK_WALK_MORE) status = go_on_with_walk(env);
    env->sample.status = status;
    tag_stack();
    is_recorded = record_sample(address, call->weight);
  }
  release_scratch(env);
  return is_recorded;
}

static __always_inline struct allocating_thread* own_thread(void) {
  const __u64 id = bpf_get_current_pid_tgid();
  struct allocating_thread* thread = bpf_map_lookup_elem(&allocating, &id);
  if (thread) return thread;
  const struct allocating_thread fresh = {};
  bpf_map_update_elem(&allocating, &id, &fresh, BPF_NOEXIST);
  return bpf_map_lookup_elem(&allocating, &id);
}

// On arm64 it is in a register, and only the stack pointer can tell that a call is over.
static __always_inline __u64 return_address_at(__u64 sp) {
  __u64 address = 0;
  if (!WICK_ARM64) bpf_probe_read_user(&address, sizeof address, (void*)sp);
  return address;
}

// Null inside another call, as when calloc calls malloc. A jump from one to another takes over.
static __always_inline struct call* begin_call(bpf_user_pt_regs_t* registers, __u64 size) {
  struct allocating_thread* thread = own_thread();
  if (!thread) return 0;
  struct call* call = &thread->call;
  const __u64 sp = CALL_SP(registers);
  const __u64 function = CALL_PC(registers);
  if (sp < call->sp && call->sp - sp < MAX_NESTED_BYTES &&
      return_address_at(call->sp) == call->return_address) {
    return 0;
  }
  if (sp == call->sp && function != call->function) {
    // Counting the same bytes twice would turn the stratified sample into a far noisier one.
    thread->strata = thread->before_call;
  } else if (call->sp != 0 && call->weight != 0) {
    count_sample(1);
  }
  thread->before_call = thread->strata;
  const __u64 weight =
      size < MAX_BLOCK_BYTES ? wick_sample_bytes(&thread->strata, size, sampling_bytes) : 0;
  *call = (struct call){sp, function, return_address_at(sp), weight};
  return call;
}

// The old block goes at once: another thread may be given its address before realloc returns.
static __always_inline int begin_realloc(bpf_user_pt_regs_t* registers, __u64 size) {
  struct call* call = begin_call(registers, size);
  const struct wick_block_key key = block_key(CALL_ARGUMENT_1(registers));
  const struct wick_block* old = bpf_map_lookup_elem(&blocks, &key);
  if (!old) return 0;
  if (call && size != 0) {
    call->old_address = key.address;
    call->old = *old;
  }
  return forget_block(key.address);
}

static __always_inline int end_call(bpf_user_pt_regs_t* registers, __u64 result) {
  const __u64 id = bpf_get_current_pid_tgid();
  struct allocating_thread* thread = bpf_map_lookup_elem(&allocating, &id);
  if (!thread || thread->call.sp != CALL_SP(registers)) return 0;
  struct call* call = &thread->call;
  call->sp = 0;
  __u64 address = result;
  if (call->result_at != 0) {
    address = 0;
    if ((int)result == 0) bpf_probe_read_user(&address, sizeof address, (void*)call->result_at);
  }
  if (address == 0 && call->old_address != 0) {
    const struct wick_block_key key = block_key(call->old_address);
    bpf_map_update_elem(&blocks, &key, &call->old, BPF_NOEXIST);
  }
  // Whatever was there has been freed, even if no probe saw it.
  forget_block(address);
  if (address != 0 && call->weight != 0) count_sample(!sample_block(call, address));
  return 0;
}

// Each returns 0, since anything else asks some kernels to remove the probe.

SEC("uprobe")
int wick_malloc(bpf_user_pt_regs_t* registers) {
  begin_call(registers, CALL_ARGUMENT_1(registers));
  return 0;
}

SEC("uprobe")
int wick_calloc(bpf_user_pt_regs_t* registers) {
  begin_call(registers, CALL_ARGUMENT_1(registers) * CALL_ARGUMENT_2(registers));
  return 0;
}

SEC("uprobe")
int wick_memalign(bpf_user_pt_regs_t* registers) {
  begin_call(registers, CALL_ARGUMENT_2(registers));
  return 0;
}

SEC("uprobe")
int wick_posix_memalign(bpf_user_pt_regs_t* registers) {
  struct call* call = begin_call(registers, CALL_ARGUMENT_3(registers));
  if (call) call->result_at = CALL_ARGUMENT_1(registers);
  return 0;
}

SEC("uprobe")
int wick_realloc(bpf_user_pt_regs_t* registers) {
  begin_realloc(registers, CALL_ARGUMENT_2(registers));
  return 0;
}

SEC("uprobe")
int wick_realloc_array(bpf_user_pt_regs_t* registers) {
  begin_realloc(registers, CALL_ARGUMENT_2(registers) * CALL_ARGUMENT_3(registers));
  return 0;
}

SEC("uprobe")
int wick_return(bpf_user_pt_regs_t* registers) {
  end_call(registers, CALL_RESULT(registers));
  return 0;
}

SEC("uprobe")
int wick_tail_call(bpf_user_pt_regs_t* registers) {
  end_call(registers, CALL_ARGUMENT_1(registers));
  return 0;
}

SEC("uprobe")
int wick_free(bpf_user_pt_regs_t* registers) {
  forget_block(CALL_ARGUMENT_1(registers));
  return 0;
}

SEC("uprobe")
int wick_exit(bpf_user_pt_regs_t* registers) {
  struct wick_heap* heap = own_heap();
  if (heap) heap->is_exiting = 1;
  return 0;
}

// With no scratch to be had, the agent's next census finds the process.
static __always_inline void tell_agent(__u8 type, int has_new_leader) {
  struct wick_env* env = claim_scratch();
  if (!env) return;
  if (begin_sample()) {
    struct wick_heap_record record = {header(type), env->sample.process.pid, has_new_leader};
    bpf_ringbuf_output(&records, &record, sizeof record, BPF_RB_FORCE_WAKEUP);
  }
  release_scratch(env);
}

// (parent, child)
SEC("raw_tp/sched_process_fork")
int wick_heap_fork(struct bpf_raw_tracepoint_args* event) {
  struct task_struct* child = (void*)event->args[1];
  if (BPF_CORE_READ(child, group_leader) == child) tell_agent(WICK_RECORD_FORK, 0);
  return 0;
}

// (task, its id before, the program)
SEC("raw_tp/sched_process_exec")
int wick_heap_exec(struct bpf_raw_tracepoint_args* event) {
  tell_agent(WICK_RECORD_EXEC, (__u32)event->args[1] != (__u32)bpf_get_current_pid_tgid());
  return 0;
}
