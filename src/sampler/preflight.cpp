#include "sampler/preflight.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <filesystem>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "process/family.hpp"

namespace wick::sampler {
namespace {

constexpr const char* kernel_btf_path = "/sys/kernel/btf/vmlinux";

using KernelVersion = std::array<unsigned, 3>;

KernelVersion leading_version(std::string_view text) {
  KernelVersion version{};
  const auto parts = split(text, '.');
  for (size_t i = 0; i < version.size() && i < parts.size(); ++i) {
    std::from_chars(parts[i].begin(), parts[i].end(), version[i]);
  }
  return version;
}

bool has_capability(int capability) {
  const std::string mask = process::status_field("self", "CapEff").value_or("");
  return (parse_integer<uint64_t>(mask, 16).value_or(0) >> capability & 1) != 0;
}

Result<> check_proc() {
  std::error_code error;
  const std::string self = std::filesystem::read_symlink("/proc/self", error);
  const std::string ids = process::status_field("self", "NSpid").value_or(self);
  if (ids == std::to_string(getpid())) return {};
  return fail(ErrorKind::Failed,
              "/proc does not belong to this PID namespace. Mount it with "
              "`mount -t proc proc /proc`, or give `unshare` the flag --mount-proc.");
}

Result<> check_capabilities() {
  std::vector<std::string_view> missing;
  if (!has_capability(CAP_BPF)) missing.emplace_back("CAP_BPF");
  if (!has_capability(CAP_PERFMON)) missing.emplace_back("CAP_PERFMON");
  if (missing.empty() || has_capability(CAP_SYS_ADMIN)) return {};
  return fail(ErrorKind::Failed,
              "sampling needs privileges that this process lacks: {}. Run it as root with sudo, or "
              "grant it CAP_BPF, CAP_PERFMON, CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH, "
              "CAP_CHECKPOINT_RESTORE and CAP_SYSLOG.",
              fmt::join(missing, " and "));
}

Result<> check_btf(const std::string& path) {
  if (access(path.empty() ? kernel_btf_path : path.c_str(), R_OK) == 0) return {};
  if (!path.empty()) return fail(ErrorKind::Invalid, "--btf: cannot read {}", path);
  return fail(ErrorKind::Failed,
              "the kernel's BTF type information is missing: there is no {}. Boot a kernel built "
              "with CONFIG_DEBUG_INFO_BTF=y, mount /sys/kernel/btf into this container, or pass "
              "this kernel's BTF with --btf FILE.",
              kernel_btf_path);
}

Result<> check_kernel() {
  utsname kernel{};
  uname(&kernel);
  if (!may_freeze_on_user_reads(kernel.release, kernel.version)) return {};
  return fail(ErrorKind::Failed,
              "Linux {} has a bug through which a profiler can freeze the host. Upgrade to 6.1.36, "
              "6.3.10, 6.4 or later; if your vendor has fixed it, pass --allow-unsafe-kernel.",
              kernel.release);
}

}  // namespace

bool may_freeze_on_user_reads(std::string_view release, std::string_view version) {
  // Debian's release holds an ABI number where the patch level would be.
  constexpr std::string_view debian = " Debian ";
  const size_t package = version.find(debian);
  const KernelVersion running = leading_version(
      package == std::string_view::npos ? release : version.substr(package + debian.size()));
  const auto within = [&](KernelVersion first, KernelVersion fixed) {
    return running >= first && running < fixed;
  };
  return within({5, 19, 0}, {6, 1, 36}) || within({6, 2, 0}, {6, 3, 10});
}

Result<> check_host(const Options& options) {
  TRY(check_proc());
  TRY(check_capabilities());
  TRY(check_btf(options.btf_path));
  if (!options.allow_unsafe_kernel) TRY(check_kernel());
  if (!has_capability(CAP_SYS_PTRACE)) {
    log::warning("without CAP_SYS_PTRACE, processes of other users and containers may lack names");
  }
  return {};
}

Failure refused_by_kernel(std::string_view action) {
  const std::string paranoid = read_file("/proc/sys/kernel/perf_event_paranoid", 64).value_or("");
  if (parse_integer<int>(trim(paranoid)) > 2 && !has_capability(CAP_SYS_ADMIN)) {
    return fail(ErrorKind::Failed,
                "the kernel refused to {}: kernel.perf_event_paranoid is {}. Set it to 2, or grant "
                "CAP_SYS_ADMIN.",
                action, trim(paranoid));
  }
  return fail(ErrorKind::Failed,
              "the kernel refused to {}. Wick needs CAP_BPF and CAP_PERFMON in the host's user "
              "namespace: run it as real root, outside a rootless container, and let seccomp allow "
              "bpf and perf_event_open.",
              action);
}

}  // namespace wick::sampler
