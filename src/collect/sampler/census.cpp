#include "sampler/census.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

// After abi.h, whose types it names.
#include "census.skel.h"

namespace wick::sampler {
namespace {

// The threads of one read announce too few processes to fill the ring buffer.
constexpr size_t census_read_bytes = 4096;

}  // namespace

Result<std::shared_ptr<Census>> Census::load(ProbeHost& host) {
  if (access("/sys/kernel/btf/vmlinux", R_OK) != 0) {
    return fail(ErrorKind::Failed,
                "listing threads needs a kernel with BTF of its own (CONFIG_DEBUG_INFO_BTF)");
  }
  auto object = TRY(host.open_object<census_bpf>());
  const bool follows_waits = host.options().types.has_any(waiting_types);
  bpf_map__set_max_entries(object->maps.wait_slots, follows_waits ? WICK_WAIT_SLOTS : 1);
  bpf_map__set_max_entries(object->maps.overflow_waits, follows_waits ? WICK_MAX_THREADS : 1);
  TRY(host.load_object(*object, nullptr));
  if (census_bpf__attach(object.get()) != 0) return fail_errno("cannot list threads");
  return std::shared_ptr<Census>(new Census(std::move(object)));
}

Result<> Census::take(wick_census_order order, const std::function<void()>& catch_up,
                      const ThreadVisit& visit) {
  object_->bss->order = order;
  const Fd list(bpf_iter_create(bpf_link__fd(object_->links.wick_census)));
  if (!list) return fail_errno("cannot list threads");
  std::vector<uint8_t> bytes;
  while (true) {
    const size_t kept = bytes.size();
    bytes.resize(kept + census_read_bytes);
    const ssize_t count = read(list.get(), &bytes[kept], census_read_bytes);
    if (count == 0) return {};
    // The kernel pauses after many tasks that gave nothing.
    if (count < 0 && errno != EAGAIN && errno != EINTR) return fail_errno("cannot list threads");
    bytes.resize(kept + std::max<ssize_t>(count, 0));
    catch_up();

    std::span<const uint8_t> rest = bytes;
    wick_thread_record thread{};
    wick_thread_start start{};
    while (rest.size() >= sizeof thread) {
      std::memcpy(&thread, rest.data(), sizeof thread);
      const size_t size = sizeof thread + (thread.has_start != 0 ? sizeof start : 0);
      if (rest.size() < size) break;
      std::memcpy(&start, rest.data() + sizeof thread, size - sizeof thread);
      visit(thread, thread.has_start != 0 ? &start : nullptr);
      rest = rest.subspan(size);
    }
    bytes.erase(bytes.begin(), bytes.end() - std::ssize(rest));
  }
}

bool Census::mark_walked(const wick_thread_record& thread) {
  return bpf_map_update_elem(bpf_map__fd(object_->maps.walked), &thread.ids.tid, &thread.switches,
                             BPF_ANY) == 0;
}

void Census::forget_walked(uint32_t tid) {
  bpf_map_delete_elem(bpf_map__fd(object_->maps.walked), &tid);
}

Result<> Census::share_waits(const bpf_object& other) const {
  for (const bpf_map* ours : {object_->maps.wait_slots, object_->maps.overflow_waits}) {
    bpf_map* theirs = bpf_object__find_map_by_name(&other, bpf_map__name(ours));
    if (bpf_map__reuse_fd(theirs, bpf_map__fd(ours)) != 0) {
      return fail_errno("cannot share the maps of waits");
    }
  }
  return {};
}

}  // namespace wick::sampler
