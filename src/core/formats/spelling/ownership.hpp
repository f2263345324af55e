// Whose code a frame is, from its paths, its name and what its process showed. Any thread.
#pragma once

#include <string>
#include <vector>

#include "profile/frame.hpp"

namespace wick::formats::spelling {

// From the furthest from the application to the nearest.
enum class Origin : uint8_t { None, Kernel, Interpreter, Standard, Library, Own };

// What is known of the processes that ran a frame.
struct Surroundings {
  std::vector<std::string> own_code;  // packages and modules that are the application's
  bool is_one_service = false;        // so no other package of that language is
  bool is_hosted = false;             // they are interpreters or VMs
  bool needs_paths = false;           // the application's frames are known to have theirs
};

Origin origin_of(const FrameText& frame, const Surroundings& surroundings);

// Where a JIT compiles, which it does most just after a start.
bool is_jit_compiler(const FrameText& frame);

}  // namespace wick::formats::spelling
