// The thread that names windows and passes them on, so that the collector never waits for a file.
// At most 4 windows wait for it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <variant>

#include "agent/namer.hpp"
#include "status/report.hpp"

namespace wick::agent {

using WindowSink = std::function<void(Window)>;

class Reporter {
 public:
  Reporter(std::unique_ptr<Namer> namer, WindowSink sink);

  // Returns once every submitted window has reached the sink.
  ~Reporter();

  // While there is none, windows wait in the collector.
  bool has_room();

  void submit(RawWindow window);

  // For the windows that are submitted from now on. `between` runs on the reporter's thread, after
  // the earlier ones have reached the sink. One switch at a time.
  void switch_to(std::unique_ptr<Namer> namer, std::function<void()> between);
  bool is_switching() const { return is_switching_; }

  // What naming has given up since the last call.
  status::Degradation take_degradation();

 private:
  struct Switch {
    std::unique_ptr<Namer> namer;
    std::function<void()> between;
  };
  using Job = std::variant<RawWindow, Switch>;

  void add(Job job);
  void run();
  void prepare_namer();
  void carry_out(RawWindow window);
  void carry_out(Switch change);

  std::unique_ptr<Namer> namer_;
  WindowSink sink_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> waiting_;
  status::Degradation degradation_;
  bool closing_ = false;
  std::atomic<bool> is_switching_ = false;
  std::thread thread_;
};

}  // namespace wick::agent
