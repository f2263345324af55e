// SIGTERM, SIGINT and SIGHUP as a descriptor. Create it before any thread, which inherit the mask.
#pragma once

#include <optional>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::agent {

struct StopSignal {
  int number = 0;
  bool from_terminal = false;  // then the whole foreground group has had it
};

class StopSignals {
 public:
  [[nodiscard]] static Result<StopSignals> block();

  int fd() const { return fd_.get(); }

  // Does not wait.
  std::optional<StopSignal> take() const;

 private:
  explicit StopSignals(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace wick::agent
