// What an interpreter is running. Its command line, at most 256 KiB, is read for that alone and is
// not kept.
#pragma once

#include <string>

#include "runtime/runtime.hpp"

namespace wick::sampler {

struct HostedProgram {
  std::string runtime;
  std::string name;     // empty if the command line names no program
  std::string version;  // empty if there is no script or jar to tell it by
};

HostedProgram find_hosted_program(const runtime::Image& image, uint32_t tid);

}  // namespace wick::sampler
