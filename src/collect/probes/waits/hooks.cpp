#include "waits/hooks.hpp"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>

// After abi.h, whose types it names.
#include "waits.skel.h"

namespace wick::waits {
namespace {

// Since Linux 6.16.
bool has_resume_hook() {
  const std::unique_ptr<btf, void (*)(btf*)> kernel(btf__load_vmlinux_btf(), btf__free);
  return kernel &&
         btf__find_by_name_kind(kernel.get(), "btf_trace_sched_exit_tp", BTF_KIND_TYPEDEF) > 0;
}

// A second, on each CPU.
uint64_t most_wait_samples(uint64_t rate) {
  return std::min<uint64_t>(100 + 5 * rate, 1000);
}

}  // namespace

Result<Hooks> Hooks::load(sampler::ProbeHost& host, const sampler::Census& census,
                          sampler::Probe& owner) {
  const sampler::Options& options = host.options();
  auto object = TRY(host.open_object<waits_bpf>());
  object->rodata->wait_settings = {
      .period_ns = static_cast<uint64_t>(options.period_ns()),
      .spacing_ns = 1'000'000'000 / most_wait_samples(options.rate),
      .only_futexes = options.types.has_any({ProfileType::OffCpu, ProfileType::Wall}) ? 0U : 1U,
      .has_resume_hook = has_resume_hook() ? 1U : 0U,
  };
  const bool resumes = object->rodata->wait_settings.has_resume_hook != 0;
  bpf_program__set_autoload(object->progs.wick_resume, resumes);
  bpf_program__set_autoload(object->progs.wick_call_exit, !resumes);
  TRY(census.share_waits(*object->obj));
  TRY(host.load_object(*object, &owner));
  return Hooks(std::move(object));
}

Result<> Hooks::attach() {
  const bool resumes = object_->rodata->wait_settings.has_resume_hook != 0;
  bpf_link*& link = resumes ? object_->links.wick_resume : object_->links.wick_call_exit;
  link = bpf_program__attach(resumes ? object_->progs.wick_resume : object_->progs.wick_call_exit);
  if (link == nullptr) {
    return fail_errno("cannot time waits: the tracepoint {}",
                      resumes ? "sched_exit_tp" : "sys_exit");
  }
  // Wake-ups first, so that no timed wait misses its own.
  object_->links.wick_wake = bpf_program__attach(object_->progs.wick_wake);
  if (object_->links.wick_wake != nullptr) {
    object_->links.wick_switch = bpf_program__attach(object_->progs.wick_switch);
  }
  if (object_->links.wick_switch == nullptr) {
    return fail_errno("cannot time waits: the scheduler's tracepoints");
  }
  return {};
}

void Hooks::detach() {
  waits_bpf__detach(object_.get());
}

bool Hooks::is_overfull() const {
  return object_->bss->unfollowed_waits != 0;
}

}  // namespace wick::waits
