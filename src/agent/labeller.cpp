#include "agent/labeller.hpp"

#include <sys/utsname.h>

#include "base/text.hpp"
#include "process/cgroups.hpp"

namespace wick::agent {
namespace {

// The name it was started by, as its users know it: Debian's redis-server is a link to
// redis-check-rdb.
std::string_view program_name(const sampler::ProcessInfo& process) {
  const std::string_view started_as = process.started_as;
  const bool says_nothing = started_as.starts_with("/proc/") || started_as.starts_with("/dev/fd/");
  if (!says_nothing && !base_name(started_as).empty()) return base_name(started_as);
  if (process.executable && !base_name(process.executable->path).empty()) {
    return base_name(process.executable->path);
  }
  return process.name.empty() ? std::string_view("unnamed") : process.name;
}

Labels discover(const sampler::ProcessInfo& process) {
  if (process.is_kernel_thread) return {{"service_name", "kernel"}};
  Labels labels = {{"service_name", repair_utf8(program_name(process))}};
  auto unit = process::service_unit(process.unified_cgroup);
  if (!unit) unit = process::service_unit(process.systemd_cgroup);
  if (unit) {
    labels["unit"] = repair_utf8(*unit);
    labels["service_name"] = repair_utf8(unit->substr(0, unit->rfind('.')));
  }
  if (process.executable) {
    if (!process.executable->version.empty()) labels["version"] = process.executable->version;
    if (process.executable->is_go) labels["runtime"] = "go";
  }
  return labels;
}

}  // namespace

Labeller::Labeller(Labels fixed) : fixed_(std::move(fixed)) {
  utsname host{};
  uname(&host);
  fixed_.try_emplace("instance", repair_utf8(host.nodename));
}

Labels Labeller::label(const sampler::ProcessInfo& process) {
  const std::string likeness =
      fmt::format("{}\n{}\n{}", process.name, process.unified_cgroup, process.systemd_cgroup);
  const Labels* twin = process.executable ? nullptr : last_seen_.find(likeness);
  if (twin != nullptr) return *twin;
  Labels labels = fixed_;
  labels.merge(discover(process));
  if (process.hosted) add_runtime(labels, *process.hosted);
  if (process.executable) last_seen_.insert(likeness, labels);
  return labels;
}

void Labeller::add_runtime(Labels& labels, const sampler::HostedProgram& hosted) const {
  const auto set = [&](const char* key, const std::string& value) {
    if (!value.empty() && !fixed_.contains(key)) labels[key] = value;
  };
  set("runtime", hosted.runtime);
  set("version", hosted.version);
  if (!labels.contains("unit")) set("service_name", hosted.name);
}

}  // namespace wick::agent
