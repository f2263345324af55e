// The functions that are known, by name, for how they wait. Any thread.
#pragma once

#include "profile/frame.hpp"

namespace wick::formats::spelling {

enum class Waiting : uint8_t {
  No,
  ForItsTurn,       // to run, as for Python's global lock
  ForWork,          // whatever waits below it
  InItsLoop,        // native code: the call in which an event loop waits
  InLibuv,          // the same, which in Python is always the loop of uvloop or gevent
  ForEvent,         // and not for a lock; who called it tells whether that is idle
  InAnySystemCall,  // the C library's `syscall`, through which BEAM's threads sleep
  RunsLoop,         // it waits for work, but also runs the work
};

struct WaitTraits {
  Waiting waiting = Waiting::No;
  bool is_plumbing = false;  // what starts a thread or implements a wait, and no program's own code
};

WaitTraits wait_traits(const FrameText& frame);

// Where the kernel gives a process memory as it first touches it. Its callees are often inlined.
inline constexpr std::string_view first_touch_pattern = R"(^handle_mm_fault \[k\]$)";

// One of the programs that Wick has the kernel run.
bool is_wicks_probe(const FrameText& frame);

}  // namespace wick::formats::spelling
