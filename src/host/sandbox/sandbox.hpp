// The launchers of all helpers, and the helpers that are stuck on a file system. A stuck one is
// left to wait, and no other goes near its file system until it has been answered. From 8 of them
// no FUSE or network file system is read, and from 16 no helper is started. Any thread.
#pragma once

#include <list>

#include "base/finding.hpp"
#include "sandbox/helper.hpp"

namespace wick::sandbox {

class Sandbox {
 public:
  // A file system that has been silent for this long is called hung, and nothing waits for it.
  static constexpr Duration longest_silence = std::chrono::seconds(5);

  // Starts the launchers now, and not when they are first needed. They are best forked before
  // any thread or secret exists.
  [[nodiscard]] Result<> prepare();

  [[nodiscard]] Result<std::unique_ptr<Launcher::Child>> launch(Role role,
                                                                const ChildOptions& options,
                                                                int own_file);

  // It has slept that long in its job, and gets no other.
  void set_aside(std::shared_ptr<Helper> helper, Duration asleep);

  // A disk, which a busy host often keeps waiting, is given longest_silence in any case.
  std::vector<uint64_t> refused_devices(Duration patience);

  enum class Health : uint8_t { Answering, Slow, Hung };
  Health health_of(uint64_t device);

  bool has_stuck_helpers();

  // Names the mounts that are hung. Its severity is Ok if there are none.
  Finding finding();

  // Of the launchers and of the helpers that have no allowance of their own.
  uint64_t heap_bytes() { return openers_.heap_bytes() + parsers_.heap_bytes(); }

 private:
  struct Stall {
    std::shared_ptr<Helper> helper;
    std::vector<Mount> mounts;
    SteadyTime since;

    bool is_hung() const { return steady_now() - since >= longest_silence; }
  };

  // With the stalls that have ended forgotten.
  std::unique_lock<std::mutex> lock_stalls();

  Launcher openers_{Role::Opener};
  Launcher parsers_{Role::Parser};
  std::mutex mutex_;
  std::list<Stall> stalls_;
  std::vector<uint64_t> served_devices_;  // while there are too many stalls
  bool warned_of_launch_ = false;
};

}  // namespace wick::sandbox
