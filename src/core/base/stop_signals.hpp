// SIGTERM, SIGINT and SIGHUP as a descriptor. Create it before any thread, which inherit the mask.
#pragma once

#include <optional>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick {

struct StopSignal {
  int number = 0;
  bool from_terminal = false;  // then the whole foreground group has had it
  bool asks_reload = false;
};

class StopSignals {
 public:
  // With `reloads`, a SIGHUP that is not a terminal's hang-up asks for a reload. One from
  // sigqueue, as `wick reload` sends it, always does, so that it is never taken for a stop.
  [[nodiscard]] static Result<StopSignals> block(bool reloads = false);

  int fd() const { return fd_.get(); }

  // Does not wait.
  std::optional<StopSignal> take() const;

 private:
  StopSignals() = default;

  Fd fd_;
  bool reloads_ = false;
  bool under_nohup_ = false;
  bool had_terminal_ = false;
};

}  // namespace wick
