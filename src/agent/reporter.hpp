// The thread that names windows and passes them on, so that the collector never waits for a file.
// At most 4 windows wait for it.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "agent/namer.hpp"

namespace wick::agent {

using WindowSink = std::function<void(Window)>;

class Reporter {
 public:
  Reporter(Namer namer, WindowSink sink);

  // Returns once every submitted window has reached the sink.
  ~Reporter();

  // While there is none, the collector keeps its window open.
  bool has_room();

  void submit(RawWindow window);

 private:
  void run();

  Namer namer_;
  WindowSink sink_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<RawWindow> waiting_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace wick::agent
