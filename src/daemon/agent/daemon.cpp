#include "agent/daemon.hpp"

#include <malloc.h>

#include <thread>

#include "base/log.hpp"
#include "sampler/preflight.hpp"
#include "status/endpoint.hpp"
#include "status/json.hpp"

namespace wick::agent {
namespace {

// Well inside the 10 s that container runtimes allow between SIGTERM and SIGKILL.
constexpr Duration last_push_grace = std::chrono::seconds(5);
// Short, because the pod's end waits for it whenever the server is down.
constexpr Duration last_retries = std::chrono::seconds(5);

std::string metrics_address_of(const DaemonOptions& options) {
  return options.metrics ? options.metrics->text() : "";
}

}  // namespace

Result<int> Daemon::run(const DaemonOptions& options) {
  TRY(start(options));
  TRY(session_->run([this](Window window) { take_window(std::move(window)); }, this));
  manager_.stopping();
  if (options.is_last_run) await_delivery();
  delivery_->finish(last_push_grace);
  return session_->wait_for_command();
}

// The last push is tried only once, and no later run would make up for a dropped connection.
void Daemon::await_delivery() const {
  const SteadyTime end = steady_now() + last_retries;
  while (delivery_->stats().history.pending_windows > 0 && steady_now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

Result<> Daemon::start(const DaemonOptions& options) {
  session_ = std::make_unique<Session>(TRY(Session::prepare(options.session)));
  state_dir_ = options.delivery.state_dir;
  delivery_ = TRY(delivery::Delivery::start(options.delivery));
  monitor_.emplace(*delivery_);
  endpoint_ = TRY(open_endpoint(options));
  metrics_address_ = metrics_address_of(options);
  TRY(session_->start());
  keep_socket_in_place();
  examine_host(options);
  announce(options);
  return {};
}

void Daemon::on_reload() {
  manager_.reloading();
  next_description_ = {};
  const auto reloaded = reread_([this](const DaemonOptions& next) { return reload(next); });
  if (reloaded) return;
  log::error("the reload failed, so the old settings stay: {}", reloaded.error().message);
  monitor_->set_finding({Severity::Warning, "reload",
                         "the last reload failed: " + reloaded.error().message,
                         "The agent runs with its old settings. Correct this and reload again."});
  monitor_->add_reload();
  manager_.ready();
}

Result<> Daemon::reload(const DaemonOptions& options) {
  auto change =
      std::make_shared<delivery::Delivery::Change>(TRY(delivery_->check(options.delivery)));
  auto endpoint = TRY(open_endpoint(options));
  // Last, because it cannot be undone.
  TRY(session_->reload(options.session,
                       [this, options, change] { finish_reload(options, std::move(*change)); }));
  const std::string address = metrics_address_of(options);
  if (std::exchange(metrics_address_, address) != address) endpoint_ = std::move(endpoint);
  monitor_->set_finding({Severity::Ok, "reload"});
  monitor_->set_finding({Severity::Ok, "memory"});
  examine_host(options);
  return {};
}

void Daemon::finish_reload(const DaemonOptions& options, delivery::Delivery::Change change) {
  if (const auto applied = delivery_->apply(std::move(change)); !applied) {
    log::error("{}", applied.error().message);
    monitor_->set_finding({Severity::Problem, "reload", applied.error().message, "Reload again."});
  }
  malloc_trim(0);
  log::info("reloaded");
  announce(options);
  monitor_->add_reload();
}

void Daemon::examine_host(const DaemonOptions& options) {
  for (Finding& finding : sampler::examine_host(options.session.sampler)) {
    monitor_->set_finding(std::move(finding));
  }
}

void Daemon::announce(const DaemonOptions& options) {
  const SessionOptions& session = options.session;
  monitor_->set_pace(session.sampler.rate, session.interval);
  log::info("sampling at {} Hz in windows of {}, with history in {}{}", session.sampler.rate,
            format_duration(session.interval), state_dir_,
            options.delivery.server ? "" : " and no server");
  manager_.ready();
}

// Null if there is to be none, or the one that is open will do.
Result<std::unique_ptr<http::Server>> Daemon::open_endpoint(const DaemonOptions& options) const {
  if (!options.metrics || metrics_address_of(options) == metrics_address_) return nullptr;
  http::Address address = *options.metrics;
  Fd listener = TRY(address.listen());
  auto server = TRY(status::start_endpoint(std::move(listener), *monitor_));
  log::info("serving metrics on http://{}/metrics", address.text());
  return std::make_unique<http::Server>(std::move(server));
}

SteadyTime Daemon::on_wake() {
  if (!manager_.is_listening()) return SteadyTime::max();
  const SteadyTime now = steady_now();
  if (now >= next_description_) {
    const status::Assessment verdict = monitor_->verdict();
    const bool warns = verdict.state != status::State::Unhealthy && !verdict.findings.empty();
    manager_.describe(fmt::format("{}: {}{}", name_of(verdict.state), verdict.summary,
                                  warns ? "; " + verdict.findings.front().message : ""));
    next_description_ = now + std::chrono::seconds(1);
  }
  return manager_.feed_watchdog(now, monitor_->is_alive());
}

void Daemon::on_memory(uint64_t used_bytes, const std::optional<Finding>& news) {
  monitor_->set_memory(used_bytes);
  if (news) monitor_->set_finding(*news);
}

void Daemon::take_window(Window window) {
  monitor_->add(window);
  delivery_->submit(std::move(window));
  keep_socket_in_place();
}

void Daemon::keep_socket_in_place() {
  if (socket_ && socket_->is_in_place()) return;
  socket_.reset();
  auto opened = status::StatusSocket::open(
      state_dir_, [this] { return status::report_json(monitor_->report()); });
  if (opened) {
    socket_ = std::move(*opened);
  } else {
    log::debug("`wick status` will not find this agent: {}", opened.error().message);
  }
}

}  // namespace wick::agent
