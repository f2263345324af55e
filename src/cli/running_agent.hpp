// The agent's life: one session for each configuration, and what outlasts them all. A reload starts
// the new session before it ends the old one, so it leaves no gap and a failure changes nothing.
// The collector's thread.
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
  struct Successor {
    AgentOptions options;
    std::unique_ptr<agent::Session> session;
    delivery::Delivery::Change delivery;
    std::unique_ptr<serve::HttpServer> endpoint;  // if its address is new
  };

  SteadyTime on_wake() override;
  void on_lost_samples(uint64_t count) override { monitor_->add_lost_samples(count); }
  void on_memory(uint64_t used_bytes, const std::optional<Finding>& news) override;
  bool on_reload() override;

  Result<> start(const AgentOptions& options);
  Result<> start_successor(const AgentOptions& options);
  void hand_over();
  void announce(const AgentOptions& options);
  Result<std::unique_ptr<serve::HttpServer>> open_endpoint(const AgentOptions& options) const;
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
  std::optional<Successor> successor_;
};

}  // namespace wick::cli
