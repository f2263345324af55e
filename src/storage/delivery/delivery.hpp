// Takes the agent's windows: stores each in history, and pushes from there on a thread of its own.
// Bounded by history's limits; the uploader holds about 2 MB of requests at a time.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "delivery/destination.hpp"
#include "delivery/health.hpp"
#include "history/compactor.hpp"

namespace wick::delivery {

class Uploader;

struct DeliveryOptions {
  std::string state_dir = "/var/lib/wick";
  history::Limits history;
  // Windows taken with no server are never pushed. Those that wait for another server or tenant
  // come to this one if that never accepted a push, or with `moves_backlog`.
  std::optional<pyroscope::ServerOptions> server;
  bool moves_backlog = false;
  pyroscope::Protocol protocol = pyroscope::Protocol::Push;
  Backoff backoff;
  std::vector<std::string> pushed_labels;
};

struct DeliveryStats {
  history::StoreStats history;
  UploadStats upload;
  uint64_t oversized_windows = 0;  // too large to store, and lost
};

class Delivery {
 public:
  // Options that are known to work.
  struct Change {
    DeliveryOptions options;
    std::optional<Destination> destination;
  };

  // Fails for bad options or a directory in use, never for a server that is down. The uploader
  // takes no signals.
  [[nodiscard]] static Result<std::unique_ptr<Delivery>> start(DeliveryOptions options);
  ~Delivery();

  // New options in two steps, the second never during a submit(). Windows that wait, also in
  // memory, go on waiting. The state directory cannot change.
  [[nodiscard]] Result<Change> check(DeliveryOptions options) const;
  [[nodiscard]] Result<> apply(Change change);

  // Waits for the disk, never for the network. Submit empty windows too: they tell queries that the
  // host was idle, and history is pruned here.
  void submit(Window window);

  // Sends what it can until the first failure or for `grace`, and joins the uploader. What is left
  // waits in history for the next run.
  void finish(Duration grace);

  // These are for any thread, and wait for neither the disk nor the network.
  DeliveryStats stats() const;
  std::optional<WallTime> last_accepted(const std::string& service) const;

 private:
  Delivery();

  std::string state_dir_;
  Health health_;
  std::unique_ptr<history::Store> store_;
  std::optional<history::Compactor> compactor_;
  std::unique_ptr<Uploader> uploader_;
  std::atomic<uint64_t> oversized_windows_ = 0;
};

}  // namespace wick::delivery
