// The application that a process is running.
#pragma once

#include <optional>
#include <string>

namespace wick::application {

struct Program {
  std::string runtime;
  std::string name;  // empty if the command line names no program
  // Nothing where that of the executable serves, and empty where none is known.
  std::optional<std::string> version;
  std::string own_code;
};

}  // namespace wick::application
