#include "sampler/process_scope.hpp"

#include <bpf/bpf.h>

#include <bit>

#include "process/family.hpp"

namespace wick::sampler {

Result<ProcessScope> ProcessScope::seed(const Maps& maps, std::span<const uint32_t> pids) {
  std::vector<uint32_t> waiting(pids.begin(), pids.end());
  while (!waiting.empty()) {
    const uint32_t pid = waiting.back();
    waiting.pop_back();
    // A parent goes in before its children are listed, so none can be forked in between unseen.
    const uint8_t member = 1;
    if (bpf_map_update_elem(maps.seeded, &pid, &member, BPF_NOEXIST) != 0) {
      if (errno == EEXIST) continue;
      return fail_errno("cannot put process {} in scope (the limit is {}; try --cgroup)", pid,
                        WICK_MAX_SEEDED_PROCESSES);
    }
    for (const uint32_t child : process::children_of(pid)) waiting.push_back(child);
  }
  return ProcessScope(maps.seeded, TRY(share_map<Bits>(maps.descendants)));
}

bool ProcessScope::has_members() {
  // Twice, because a member may fork and exit while the first pass is looking elsewhere.
  return !process::has_exited(watched_) || watch_any_member() || watch_any_member();
}

bool ProcessScope::watch(uint32_t pid) {
  watched_ = process::watch_for_exit(pid);
  return !process::has_exited(watched_);
}

bool ProcessScope::watch_any_member() {
  uint32_t pid = 0;
  while (bpf_map_get_next_key(seeded_, &pid, &pid) == 0) {
    if (watch(pid)) return true;
  }
  for (uint32_t index = 0; index < descendants_->size(); ++index) {
    uint64_t word = __atomic_load_n(&(*descendants_)[index], __ATOMIC_RELAXED);
    for (; word != 0; word &= word - 1) {
      if (watch(index * 64 + std::countr_zero(word))) return true;
    }
  }
  return false;
}

}  // namespace wick::sampler
