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

class Uploader {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Uploader>> start(history::Store& store,
                                                               pyroscope::Connection connection,
                                                               pyroscope::Protocol protocol,
                                                               Backoff backoff);
  ~Uploader();

  void offer(history::WindowId fresh);
  void finish(Duration grace);
  UploadStats stats() const { return health_.stats(); }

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

  Uploader(history::Store& store, pyroscope::Connection connection, pyroscope::Protocol protocol,
           Backoff backoff);

  void run();
  std::optional<history::WindowId> wait_for_turn(bool& last_attempt);
  bool send_round(history::WindowId window);
  Result<Batch> prepare(history::WindowId window);
  void take_reply(const Shipment& shipment, size_t sent, pyroscope::Reply reply, Round& round);
  void settle(history::WindowId window, const Shipment& shipment);

  history::Store& store_;
  pyroscope::Connection connection_;
  const pyroscope::Protocol protocol_;
  Schedule schedule_;
  Health health_;
  size_t max_request_bytes_ = pyroscope::limits::request_bytes;

  std::mutex mutex_;
  std::condition_variable changed_;
  history::WindowId fresh_ = 0;
  std::optional<Ending> ending_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace wick::delivery
