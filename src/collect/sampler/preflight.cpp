#include "sampler/preflight.hpp"

#include <fmt/format.h>
#include <linux/capability.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "process/family.hpp"
#include "sampler/kernel_check.hpp"

namespace wick::sampler {
namespace {

bool has_capability(int capability) {
  const std::string mask = process::status_field("self", "CapEff").value_or("");
  return (parse_integer<uint64_t>(mask, 16).value_or(0) >> capability & 1) != 0;
}

Finding examine_proc() {
  std::error_code error;
  const std::string self = std::filesystem::read_symlink("/proc/self", error);
  const std::string ids = process::status_field("self", "NSpid").value_or(self);
  if (ids == std::to_string(getpid())) {
    return {Severity::Ok, "proc", "/proc belongs to this PID namespace"};
  }
  return {Severity::Problem, "proc", "/proc does not belong to this PID namespace",
          "Mount it with `mount -t proc proc /proc`, or give `unshare` the flag --mount-proc."};
}

struct Capability {
  int number = 0;
  const char* name = "";
};

struct Need {
  Capability capability;
  Capability stand_in;  // a broader one that the kernel takes in its place
  const char* check;
  Severity severity;
  const char* loss;
};

constexpr Capability sys_admin{CAP_SYS_ADMIN, "CAP_SYS_ADMIN"};
constexpr Capability no_stand_in{-1};
constexpr std::array<Need, 6> needs = {{
    {{CAP_BPF, "CAP_BPF"}, sys_admin, "cap_bpf", Severity::Problem, "the sampler cannot be loaded"},
    {{CAP_PERFMON, "CAP_PERFMON"},
     sys_admin,
     "cap_perfmon",
     Severity::Problem,
     "no sample can be taken"},
    {{CAP_SYS_PTRACE, "CAP_SYS_PTRACE"},
     no_stand_in,
     "cap_sys_ptrace",
     Severity::Warning,
     "processes of other users and containers lack names and whole stacks"},
    {{CAP_DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH"},
     {CAP_DAC_OVERRIDE, "CAP_DAC_OVERRIDE"},
     "cap_dac_read_search",
     Severity::Warning,
     "private files and the runtimes of other users cannot be read"},
    {{CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE"},
     sys_admin,
     "cap_checkpoint_restore",
     Severity::Warning,
     "libraries that were deleted or replaced lack names and whole stacks"},
    {{CAP_SYSLOG, "CAP_SYSLOG"},
     no_stand_in,
     "cap_syslog",
     Severity::Warning,
     "most hosts hide the names of kernel frames"},
}};

Finding examine_capability(const Need& need) {
  const char* name = need.capability.name;
  if (has_capability(need.capability.number)) {
    return {Severity::Ok, need.check, fmt::format("{} is granted", name)};
  }
  if (need.stand_in.number >= 0 && has_capability(need.stand_in.number)) {
    return {Severity::Ok, need.check,
            fmt::format("{} is missing, but {} stands in for it", name, need.stand_in.name)};
  }
  return {need.severity, need.check, fmt::format("without {}, {}", name, need.loss),
          fmt::format("Run as root with sudo, or grant it: AmbientCapabilities={} in a unit, "
                      "--cap-add {} for a container.",
                      name, std::string_view(name).substr(4))};
}

// One message for the commonest mistake, which is to forget sudo.
Result<> check_privileges() {
  std::vector<std::string_view> missing;
  std::vector<std::string_view> all;
  for (const Need& need : needs) {
    all.emplace_back(need.capability.name);
    if (examine_capability(need).severity == Severity::Problem) missing.push_back(all.back());
  }
  if (missing.empty()) return {};
  return fail(ErrorKind::Failed,
              "sampling needs privileges that this process lacks: {}. Run it as root with sudo, or "
              "grant it {}.",
              fmt::join(missing, " and "), fmt::join(all, ", "));
}

Finding examine_btf(const Options& options) {
  const std::string path = options.kernel_types();
  if (access(path.c_str(), R_OK) == 0) {
    return {Severity::Ok, "btf", "the kernel's type information is in " + path};
  }
  if (!options.btf_path.empty()) {
    return {Severity::Problem, "btf", "--btf: cannot read " + path, "Correct the path."};
  }
  return {Severity::Problem, "btf",
          "the kernel's BTF type information is missing: there is no " + path,
          "Boot a kernel built with CONFIG_DEBUG_INFO_BTF=y, mount /sys/kernel/btf into this "
          "container, or pass this kernel's BTF with --btf FILE."};
}

}  // namespace

std::vector<Finding> examine_host(const Options& options) {
  std::vector<Finding> findings = {examine_kernel(options), examine_btf(options), examine_proc()};
  for (const Need& need : needs) findings.push_back(examine_capability(need));
  return findings;
}

Result<> check_host(const Options& options) {
  TRY(check_privileges());
  const std::vector<Finding> findings = examine_host(options);
  const auto problem = std::ranges::find(findings, Severity::Problem, &Finding::severity);
  if (problem != findings.end()) {
    const bool is_bad_flag = problem->check == "btf" && !options.btf_path.empty();
    return fail(is_bad_flag ? ErrorKind::Invalid : ErrorKind::Failed, "{}. {}", problem->message,
                problem->fix);
  }
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::Warning) log::warning("{}", finding.message);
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
