#include "doctor/setup.hpp"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <filesystem>

#include "pyroscope/ping.hpp"
#include "symbolize/kallsyms.hpp"

namespace wick::doctor {
namespace {

// The agent makes what is missing, so what counts is the deepest directory that is there.
Result<uint64_t> writable_bytes(const std::string& state_dir) {
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(state_dir, ignored) / "history";
  while (!std::filesystem::exists(path, ignored) && path.has_relative_path()) {
    path = path.parent_path();
  }
  struct statvfs disk{};
  if (faccessat(AT_FDCWD, (path / ".").c_str(), W_OK | X_OK, AT_EACCESS) != 0 ||
      statvfs(path.c_str(), &disk) != 0) {
    return fail_errno("cannot write to {}", path.native());
  }
  if (disk.f_blocks == 0) return UINT64_MAX;
  if (disk.f_bavail == 0) return system_failure(ENOSPC, "cannot write to " + path.native());
  return disk.f_bavail * disk.f_frsize;
}

std::string server_fix(const pyroscope::Reply& reply) {
  if (reply.verdict == pyroscope::Verdict::Misconfigured) return "Correct that setting.";
  if (reply.status != 0) return "The server is overloaded or failing; its log says why.";
  return "Check that it runs, and the URL, the proxy and any firewall. A private authority needs "
         "--ca-file.";
}

}  // namespace

Finding examine_kernel_symbols() {
  const auto table = symbolize::Kallsyms::load("/proc/kallsyms");
  if (table) return {Severity::Ok, "kernel_names", "kernel frames can be named"};
  return {
      Severity::Warning, "kernel_names",
      "kernel frames will have no names: " + table.error().message,
      "Grant CAP_SYSLOG, and set kernel.kptr_restrict to 1 or 0. User stacks are not affected."};
}

Finding examine_state_dir(const delivery::DeliveryOptions& options) {
  const auto room = writable_bytes(options.state_dir);
  if (!room) {
    const int code = room.error().system_code;
    const bool can_do_without = options.server && code != ENOTDIR;
    return {can_do_without ? Severity::Warning : Severity::Problem, "history", room.error().message,
            "Give the agent a --state-dir that it can write to and that has room. Without one, "
            "queries see nothing and an outage of the server loses data sooner."};
  }
  if (*room < options.history.max_bytes) {
    return {Severity::Warning, "history",
            fmt::format("{} has {} MiB free, which is less than --history-size", options.state_dir,
                        *room >> 20),
            "Free some space, or lower --history-size."};
  }
  return {Severity::Ok, "history", "history can be kept in " + options.state_dir};
}

Finding examine_server(const delivery::DeliveryOptions& options) {
  if (!options.server) {
    return {Severity::Ok, "server", "no server is set here, so none was tried"};
  }
  auto connection = pyroscope::Connection::open(*options.server);
  if (!connection) {
    return {Severity::Problem, "server", connection.error().message, "Correct that setting."};
  }
  const pyroscope::Reply reply = pyroscope::ping(*connection, options.protocol);
  if (reply.verdict == pyroscope::Verdict::Accepted) {
    return {Severity::Ok, "server", connection->url() + " answers pushes with these settings"};
  }
  return {Severity::Problem, "server",
          fmt::format("cannot push to {}: {}", connection->url(), reply.problem),
          server_fix(reply)};
}

std::vector<Finding> examine_agent(const Result<status::Report>& report) {
  if (!report && report.error().kind == ErrorKind::Gone) {
    return {{Severity::Warning, "agent", report.error().message,
             "Start it with `systemctl start wick` or `wick agent`, or give its --state-dir."}};
  }
  if (!report) {
    const bool is_ours = report.error().system_code == EACCES;
    return {{is_ours ? Severity::Warning : Severity::Problem, "agent", report.error().message,
             is_ours ? "Run this with sudo." : "Read its log, and restart it."}};
  }
  std::vector<Finding> findings;
  const std::string who = fmt::format("the agent (pid {})", report->pid);
  // An unhealthy one is described by its first finding.
  if (report->state != status::State::Unhealthy || report->findings.empty()) {
    Finding& state = findings.emplace_back(Finding{
        .check = "agent",
        .message = fmt::format("{} is {}: {}", who, name_of(report->state), report->summary)});
    if (report->state == status::State::Unhealthy) state.severity = Severity::Problem;
    if (report->state == status::State::Idle) state.severity = Severity::Warning;
    if (state.severity != Severity::Ok) state.fix = "Check its scope and rules, and read its log.";
  }
  for (const Finding& own : report->findings) {
    findings.push_back(
        {own.severity, "agent." + own.check, fmt::format("{}: {}", who, own.message), own.fix});
  }
  return findings;
}

}  // namespace wick::doctor
