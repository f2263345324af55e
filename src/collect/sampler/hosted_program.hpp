// What an interpreter is running. Its command line, at most 256 KiB, is read for that alone and is
// not kept.
#pragma once

#include <string>

#include "runtime/runtime.hpp"
#include "wick/abi.h"

namespace wick::sampler {

struct HostedProgram {
  std::string runtime;
  std::string name;     // empty if the command line names no program
  std::string version;  // empty if there is no script or jar that the process may read
};

// `executable` is what the process was known to run.
HostedProgram find_hosted_program(const runtime::Image& image, uint32_t tid,
                                  const wick_file_key& executable, sandbox::Reader& reader);

}  // namespace wick::sampler
