#include "sampler/kernel_check.hpp"

#include "sampler/freeze.hpp"
#include "sampler/kernel_memory.hpp"
#include "sampler/kernel_types.hpp"
#include "sampler/kernel_version.hpp"

namespace wick::sampler {
namespace {

constexpr KernelVersion oldest_kernel = {5, 10, 0};

Finding examine_old_kernel(std::string_view release, const Options& options) {
  // This structure came with Linux 5.10, and RHEL 8 has it too.
  if (kernel_field_offset(options.kernel_types(), "bpf_local_storage", "owner")) {
    return {Severity::Warning, "kernel",
            fmt::format("Linux {} is older than 5.10, but has later BPF features", release),
            "Wick is not tested on such a kernel. If sampling fails, upgrade it."};
  }
  return {Severity::Problem, "kernel",
          fmt::format("Linux {} is too old: Wick needs 5.10 or later", release),
          "Upgrade the kernel. Ubuntu 20.04 has 5.15 in linux-generic-hwe-20.04, and Amazon Linux "
          "2 has the extra kernel-5.10."};
}

Finding examine_freeze(const utsname& kernel, const Options& options) {
  const std::string_view release = kernel.release;
  const bool is_suspect = may_freeze_on_user_reads(release, kernel.version);
  // Reading the code takes a tenth of a second. RHEL 9 and SLES 15 put much of 6.x into a 5.14.
  const auto can_freeze =
      is_suspect || release.starts_with("5.14.")
          ? kernel_field_offset(options.kernel_types(), "task_struct", "pagefault_disabled")
                .and_then(kernel_code_can_freeze)
          : false;
  if (!can_freeze.value_or(is_suspect)) {
    return {Severity::Ok, "kernel",
            fmt::format("Linux {} is not among those that sampling can freeze{}", release,
                        is_suspect ? ", as its code shows" : "")};
  }
  const std::string doubt =
      can_freeze ? "" : ", and Wick cannot look for a vendor's fix: " + can_freeze.error().message;
  const char* way_out =
      can_freeze ? "" : "; if your vendor has fixed it, pass --allow-unsafe-kernel";
  if (options.allow_unsafe_kernel) way_out = "; Wick runs only because of --allow-unsafe-kernel";
  return {
      options.allow_unsafe_kernel ? Severity::Warning : Severity::Problem, "kernel",
      fmt::format("Linux {} has a bug through which a profiler can freeze the host{}", release,
                  doubt),
      fmt::format("Upgrade to your vendor's newest kernel, or to 6.1.36, 6.3.10, 6.4 or later{}.",
                  way_out)};
}

}  // namespace

Finding examine_kernel(const Options& options) {
  const utsname kernel = this_kernel();
  if (kernel_version(kernel.release, kernel.version) < oldest_kernel) {
    return examine_old_kernel(kernel.release, options);
  }
  if (is_locked_down()) {
    return {Severity::Problem, "kernel",
            "the kernel is in lockdown for confidentiality, so no profiler may read its memory",
            "Boot with lockdown=integrity, which Secure Boot accepts and under which Wick works."};
  }
  return examine_freeze(kernel, options);
}

}  // namespace wick::sampler
