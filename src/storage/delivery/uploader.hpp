// The thread that pushes the store's waiting windows. With nothing waiting it sleeps until it is
// offered a window. The public methods are for other threads.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "delivery/sender.hpp"

namespace wick::delivery {

class Uploader {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Uploader>> start(history::Outbox& outbox,
                                                               Health& health,
                                                               Destination destination);
  ~Uploader();

  // With its profiles as they were stored, which spares reading them back unless a request fails.
  void offer(history::WindowId fresh, std::vector<Profile> profiles);
  void finish(Duration grace);

  // Takes effect once the requests in flight have ended, so that none is sent twice.
  void redirect(Destination destination);

 private:
  struct Ending {
    SteadyTime backlog_deadline;  // earlier, since a request that is cut off is left in doubt
    SteadyTime deadline;
  };

  Uploader(history::Outbox& outbox, Health& health) : outbox_(outbox), health_(health) {}

  void run();
  void send_to(Destination destination);
  std::optional<Schedule::Turn> wait_for_turn(bool& last_attempt);

  history::Outbox& outbox_;
  Health& health_;
  std::optional<Sender> sender_;  // replaced only under the mutex

  std::mutex mutex_;
  std::condition_variable changed_;
  history::WindowId fresh_ = 0;
  SharedProfiles fresh_profiles_;  // until the sender takes them
  std::optional<Destination> redirected_;
  std::optional<Ending> ending_;
  bool ended_ = false;
  std::thread thread_;
};

}  // namespace wick::delivery
