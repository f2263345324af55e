// The outcome of one check, as `wick doctor` and `wick status` show it. Plain data.
#pragma once

#include <string>

namespace wick {

enum class Severity {
  Ok,
  Warning,  // profiles are taken, but lack something
  Problem,  // profiles are not taken, or do not arrive
};

struct Finding {
  Severity severity = Severity::Ok;
  std::string check;  // a fixed name, for programs
  std::string message;
  std::string fix;  // a sentence; empty when there is nothing to do
};

}  // namespace wick
