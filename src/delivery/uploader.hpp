// The thread that pushes pending windows from history, a round of requests at a time. With nothing
// pending it sleeps until it is offered a window. The public methods are for other threads.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "delivery/health.hpp"
#include "delivery/schedule.hpp"
#include "pyroscope/piece.hpp"

namespace wick::delivery {

struct Destination {
  pyroscope::Connection connection;
  pyroscope::Protocol protocol = pyroscope::Protocol::Push;
  Backoff backoff;
};

class Uploader {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Uploader>> start(history::Store& store,
                                                               Health& health,
                                                               Destination destination);
  ~Uploader();

  // With its profiles as they were stored, which spares reading them back unless a request fails.
  void offer(history::WindowId fresh, std::vector<Profile> profiles);
  void finish(Duration grace);

  // Takes effect once the requests in flight have ended, so that none is sent twice.
  void redirect(Destination destination);

 private:
  // One request of a round.
  struct Shipment {
    size_t profile = 0;
    std::string service;
    history::Progress afterwards;
    size_t stacks = 0;
    size_t bytes = 0;
  };
  struct Batch {
    std::vector<Shipment> shipments;
    std::vector<pyroscope::Call> calls;
  };
  struct Ending {
    SteadyTime backlog_deadline;  // earlier, since a request that is cut off may be sent twice
    SteadyTime deadline;
  };

  Uploader(history::Store& store, Health& health, Destination destination);

  void run();
  void follow_redirect();
  std::optional<history::WindowId> wait_for_turn(bool& last_attempt);
  bool send_round(history::WindowId window);
  void take_fresh_profiles();
  Result<Batch> prepare(history::WindowId window);
  void take_reply(const Shipment& shipment, size_t sent, pyroscope::Reply reply, Round& round);
  void settle(history::WindowId window, const Shipment& shipment);

  history::Store& store_;
  Health& health_;
  Destination destination_;  // replaced only under the mutex
  Schedule schedule_;
  size_t max_request_bytes_ = pyroscope::limits::request_bytes;
  history::WindowId held_ = 0;
  std::vector<Profile> held_profiles_;

  std::mutex mutex_;
  std::condition_variable changed_;
  history::WindowId fresh_ = 0;
  std::vector<Profile> fresh_profiles_;
  std::optional<Destination> redirected_;
  std::optional<Ending> ending_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace wick::delivery
