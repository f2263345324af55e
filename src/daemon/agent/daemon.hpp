// The agent's life: its session, delivery and status, and how a reload changes them together or
// not at all. The collector's thread, but for what is marked.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/session.hpp"
#include "delivery/delivery.hpp"
#include "http/listener.hpp"
#include "http/server.hpp"
#include "status/monitor.hpp"
#include "status/service_manager.hpp"
#include "status/socket.hpp"

namespace wick::agent {

struct DaemonOptions {
  SessionOptions session;
  delivery::DeliveryOptions delivery;
  std::optional<http::Address> metrics;
  bool is_last_run = false;  // its state directory goes when it ends
};

class Daemon : private Supervisor {
 public:
  using Adopt = std::function<Result<>(const DaemonOptions&)>;
  // Reads the settings again and, if they are valid, passes them to `adopt`.
  using Reread = std::function<Result<>(const Adopt& adopt)>;

  explicit Daemon(Reread reread) : reread_(std::move(reread)) {}

  // Returns the exit status. Call once.
  [[nodiscard]] Result<int> run(const DaemonOptions& options);

 private:
  SteadyTime on_wake() override;
  void on_lost_samples(uint64_t count) override { monitor_->add_lost_samples(count); }
  void on_degradation(const status::Degradation& more) override { monitor_->add(more); }
  void on_memory(uint64_t used_bytes, const std::optional<Finding>& news) override;
  void on_finding(const Finding& finding) override { monitor_->set_finding(finding); }
  void on_reload() override;

  Result<> start(const DaemonOptions& options);
  Result<> reload(const DaemonOptions& options);
  void await_delivery() const;
  void examine_host(const DaemonOptions& options);
  Result<std::unique_ptr<http::Server>> open_endpoint(const DaemonOptions& options) const;

  // Once the session runs, on the reporter's thread.
  void finish_reload(const DaemonOptions& options, delivery::Delivery::Change change);
  void announce(const DaemonOptions& options);
  void take_window(Window window);
  void keep_socket_in_place();

  Reread reread_;
  status::ServiceManager manager_;
  SteadyTime next_description_;
  std::string state_dir_;
  std::string metrics_address_;

  // Each may use those above it.
  std::unique_ptr<delivery::Delivery> delivery_;
  std::optional<status::Monitor> monitor_;
  std::unique_ptr<status::StatusSocket> socket_;  // the reporter's, while a session runs
  std::unique_ptr<http::Server> endpoint_;
  std::unique_ptr<Session> session_;
};

}  // namespace wick::agent
