// A process's labels, from where it runs, what it runs and the configuration. Any thread.
#pragma once

#include <memory>
#include <string>

#include "discovery/places.hpp"

namespace wick::discovery {

struct Program {
  std::string name;  // the service, where no unit or container gives one
  std::string process;
  std::string executable;
  std::string version;
  std::string runtime;
};

// Shared by all processes that are alike.
struct Identity {
  std::shared_ptr<const Place> place;
  Program program;
  Labels labels;
  bool is_excluded = false;
};

Identity identify(std::shared_ptr<const Place> place, Program program, const Options& options);

}  // namespace wick::discovery
