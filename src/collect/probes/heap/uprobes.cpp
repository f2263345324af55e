#include "heap/uprobes.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <array>

namespace wick::heap {
namespace {

// BPF_TRACE_UPROBE_MULTI and its part of bpf_attr, from Linux 6.6. Debian 12's headers are older.
constexpr uint32_t multi_attach_type = 48;
struct LinkRequest {
  uint32_t program = 0;
  uint32_t target = 0;
  uint32_t attach_type = multi_attach_type;
  uint32_t flags = 0;
  const char* path = nullptr;
  const uint64_t* offsets = nullptr;
  uint64_t counter_offsets = 0;
  uint64_t cookies = 0;
  uint32_t count = 0;
  uint32_t probe_flags = 0;
  uint32_t pid = 0;  // 0: every process
  uint32_t unused = 0;
};
static_assert(sizeof(LinkRequest) == 64);

Fd link_uprobes(int program, uint32_t pid, const char* path, std::span<const uint64_t> offsets) {
  const LinkRequest request{.program = static_cast<uint32_t>(program),
                            .path = path,
                            .offsets = offsets.data(),
                            .count = static_cast<uint32_t>(offsets.size()),
                            .pid = pid};
  return Fd(static_cast<int>(syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request)));
}

// Until Linux 6.10 a link's pid let only the main thread through. The change that mended that also
// refused negative ones. A folder can hold no probe, so neither attempt attaches anything.
bool links_cover_threads() {
  const std::array<bpf_insn, 2> nothing = {
      {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}}};
  bpf_prog_load_opts options{};
  options.sz = sizeof options;
  options.expected_attach_type = static_cast<bpf_attach_type>(multi_attach_type);
  const Fd program(bpf_prog_load(BPF_PROG_TYPE_KPROBE, nullptr, "GPL", nothing.data(),
                                 nothing.size(), &options));
  const auto error_for = [&program](pid_t pid) {
    const std::array<uint64_t, 1> offset{};
    return link_uprobes(program.get(), pid, "/", offset) ? 0 : errno;
  };
  return program && error_for(getpid()) == EBADF && error_for(-1) == EINVAL;
}

}  // namespace

Result<Uprobes> Uprobes::create(std::shared_ptr<sampler::PerfBroker> broker) {
  if (links_cover_threads()) return Uprobes(nullptr);
  if (access("/sys/bus/event_source/devices/uprobe/type", R_OK) != 0) {
    return fail(ErrorKind::Failed, "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)");
  }
  if (!broker->may_open_uprobes()) {
    return fail(ErrorKind::Failed,
                "on this kernel uprobes need CAP_SYS_ADMIN. Grant it, and restart Wick: a reload "
                "cannot get it back");
  }
  return Uprobes(std::move(broker));
}

void Uprobes::prepare(bpf_program* program) const {
  if (!has_links()) return;
  bpf_program__set_expected_attach_type(program, static_cast<bpf_attach_type>(multi_attach_type));
}

Result<> Uprobes::attach(int program, uint32_t pid, int file, std::span<const uint64_t> offsets,
                         std::vector<Fd>& into) const {
  if (pid == 0) return fail(ErrorKind::Gone, "no process");
  if (has_links() && !offsets.empty()) {
    const std::string path = fmt::format("/proc/self/fd/{}", file);
    Fd link = link_uprobes(program, pid, path.c_str(), offsets);
    if (!link) return fail_errno("the kernel refused a uprobe");
    into.push_back(std::move(link));
    return {};
  }
  for (const uint64_t offset : offsets) {
    Fd event = broker_->open_uprobe(pid, file, offset);
    if (!event) return fail_errno("the kernel refused a uprobe");
    into.push_back(std::move(event));
    if (ioctl(into.back().get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
      return fail_errno("cannot put a program on a uprobe");
    }
  }
  return {};
}

}  // namespace wick::heap
