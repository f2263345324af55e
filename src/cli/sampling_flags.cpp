#include "cli/sampling_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "cli/type_flag.hpp"
#include "process/family.hpp"

namespace wick::cli {
namespace {

constexpr int64_t max_rate = 10'000;

}  // namespace

void SamplingFlags::declare(Settings& settings) {
  const auto add_pid = [this](std::string_view text) -> Result<> {
    const auto pid = parse_integer<uint32_t>(text);
    if (!pid || *pid == 0) return fail(ErrorKind::Invalid, "\"{}\" is not a process id", text);
    pids_.push_back(*pid);
    return {};
  };
  settings.custom_list("pid", add_pid, "Sample only this process and its descendants")
      .shown_as("N");
  settings.text("cgroup", cgroup_, "Sample only this cgroup and those below it").shown_as("PATH");
  settings.trailing(
      options_.command,
      "Run this command, sample only it and its descendants, and end with its status");
  settings.integer("rate", options_.sampler.rate, 1, max_rate, "Samples per second per CPU")
      .shown_as("HZ");
  const auto add_type = [this](std::string_view name) -> Result<> {
    types_.push_back(TRY(parse_type(name)));
    return {};
  };
  const std::string help = fmt::format(
      "What to collect{}: {}", adds_to_cpu_ ? " besides CPU time" : ", in place of CPU time",
      fmt::join(type_names() | std::views::drop(1), ", "));
  Setting& type = adds_to_cpu_ ? settings.custom_list("type", add_type, help)
                               : settings.custom("type", add_type, help);
  type.completed_by(type_names()).shown_as("NAME").own_table_only();
  settings.boolean("sample-labels", options_.sampler.sample_labels,
                   "Label samples with their thread's name, current span and Go's labels");
  discovery_.declare(settings);
  settings
      .list("debuginfod", options_.debuginfod.urls,
            "Fetch missing debug files from this server, which learns their build ids")
      .shown_as("URL")
      .secret();
  settings.bytes("debuginfod-cache-size", options_.debuginfod.cache_bytes, 64 << 10,
                 uint64_t{1} << 40, "The most disk that fetched debug files take");
  settings.bytes("memory-limit", options_.sampler.memory_limit, agent::MemoryCeiling::least_limit,
                 uint64_t{64} << 30, "Shed detail to stay within this, BPF maps included");
  settings.text("btf", options_.sampler.btf_path, "The kernel's BTF, if it has none built in")
      .shown_as("FILE");
  settings.boolean("allow-unsafe-kernel", options_.sampler.allow_unsafe_kernel,
                   "Run on a kernel version that sampling is known to freeze");
}

Result<agent::SessionOptions> SamplingFlags::options(const Settings& settings) const {
  agent::SessionOptions options = options_;
  TRY(choose_scope(settings, options.sampler));
  options.discovery = TRY(discovery_.options());
  options.sampler.is_recording = !adds_to_cpu_;
  if (!adds_to_cpu_ && !types_.empty()) options.sampler.types = {};
  for (const ProfileType type : types_) {
    options.sampler.types.add(type);
    if (adds_to_cpu_ && type == ProfileType::Contention) {
      options.sampler.types.add(ProfileType::ContentionCount);
    }
  }
  return options;
}

// A scope that was asked for never widens to the whole host, whatever is wrong with it.
Result<> SamplingFlags::choose_scope(const Settings& settings, sampler::Options& sampler) const {
  const Origin by_pid = settings.origin("pid");
  const Origin by_cgroup = settings.origin("cgroup");
  const Origin by_command = options_.command.empty() ? Origin::Default : Origin::CommandLine;
  const std::array origins = {by_pid, by_cgroup, by_command};
  const Origin strongest = std::ranges::max(origins);
  if (strongest == Origin::Default) return {};
  if (std::ranges::count(origins, strongest) > 1) {
    return fail(ErrorKind::Invalid, "give only one of --pid, --cgroup and -- CMD");
  }
  if (by_cgroup == strongest) sampler.cgroup = TRY(process::find_cgroup(cgroup_));
  if (by_pid == strongest) {
    if (pids_.empty()) return fail(ErrorKind::Invalid, "--pid names no process");
    for (const uint32_t id : pids_) sampler.pids.push_back(TRY(process::process_of(id)));
  }
  return {};
}

}  // namespace wick::cli
