// Runs jobs on outside files one after another, and never waits for them. A job that sleeps for
// half a second goes on in the background, and the others pass it and any that share its file
// system. One thread. Whoever submits jobs bounds their number. Errors are as a Reader's.
#pragma once

#include <deque>

#include "sandbox/sandbox.hpp"

namespace wick::sandbox {

class Queue {
 public:
  // `events` is an epoll descriptor, borrowed, that becomes readable when pump() has work.
  Queue(std::shared_ptr<Sandbox> sandbox, ParserOptions options, int events)
      : sandbox_(std::move(sandbox)), options_(std::move(options)), events_(events) {}

  // `done` gets the value and the handles that the job gave, from within pump(). It must keep the
  // job's own handles open. `device` is where the job's file is expected.
  template <typename Value, typename Done>
  void submit(Job<Value> job, uint64_t device, Done done) {
    waiting_.push_back({std::move(job), device, [done = std::move(done)](Result<Message> reply) {
                          if (!reply) return done(Result<Value>(Failure(reply.error())), {});
                          done(decode<Value>(reply->bytes), std::move(reply->fds));
                        }});
  }

  // Takes replies and starts the next job. Returns whether any has ended.
  bool pump();

  // Ends a helper that has done many jobs, if it is idle. A new one is far smaller.
  void trim();

  // The latest time for the next call of pump().
  SteadyTime deadline() const;

  // Waits a moment for a reply. False if no job is under way, or only slow ones and those are not
  // `worth_waiting`.
  bool wait(bool slow_is_worth_waiting);

 private:
  struct Task {
    Request request;
    uint64_t device = 0;
    std::function<void(Result<Message>)> done;
  };
  struct Running {
    Task task;
    std::shared_ptr<Helper> helper;
    SteadyTime began;
    bool is_slow = false;
  };

  // What has become of it, if anything.
  std::optional<Result<Message>> review(Running& job, bool looks);
  bool start_next();

  std::shared_ptr<Sandbox> sandbox_;
  ParserOptions options_;
  int events_;
  std::shared_ptr<Helper> helper_;
  std::deque<Task> waiting_;
  std::list<Running> running_;  // all slow, but perhaps the last
  SteadyTime next_look_;
  unsigned jobs_since_trim_ = 0;
};

}  // namespace wick::sandbox
