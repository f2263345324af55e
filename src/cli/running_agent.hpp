// The agent's life: its session, delivery and status, and how a reload changes them together or
// not at all. The collector's thread, but for what is marked.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cli/agent_flags.hpp"
#include "serve/http_server.hpp"
#include "status/monitor.hpp"
#include "status/service_manager.hpp"
#include "status/socket.hpp"

namespace wick::cli {

class RunningAgent : private agent::Supervisor {
 public:
  using Adopt = std::function<Result<>(const AgentOptions&)>;
  // Reads the settings again and, if they are valid, passes them to `adopt`.
  using Reread = std::function<Result<>(const Adopt& adopt)>;

  explicit RunningAgent(Reread reread) : reread_(std::move(reread)) {}

  // Returns the exit status. Call once.
  [[nodiscard]] Result<int> run(const AgentOptions& options);

 private:
  SteadyTime on_wake() override;
  void on_lost_samples(uint64_t count) override { monitor_->add_lost_samples(count); }
  void on_memory(uint64_t used_bytes, const std::optional<Finding>& news) override;
  void on_finding(const Finding& finding) override { monitor_->set_finding(finding); }
  void on_reload() override;

  Result<> start(const AgentOptions& options);
  Result<> reload(const AgentOptions& options);
  void examine_host(const AgentOptions& options);
  Result<std::unique_ptr<serve::HttpServer>> open_endpoint(const AgentOptions& options) const;

  // Once the session runs, on the reporter's thread.
  void finish_reload(const AgentOptions& options, delivery::Delivery::Change change);
  void announce(const AgentOptions& options);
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
  std::unique_ptr<serve::HttpServer> endpoint_;
  std::unique_ptr<agent::Session> session_;
};

}  // namespace wick::cli
