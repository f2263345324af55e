// A process's labels, from where it runs, what it runs and the configuration. Any thread.
#pragma once

#include <memory>
#include <string>

#include "discovery/places.hpp"

namespace wick::discovery {

// How much of a process's description is final, from least to most.
enum class Knowledge : uint8_t {
  Nothing,     // its record was lost
  Cgroup,      // it was seen only while it was loaded or torn down
  Name,        // the same, but it is named after a program that was seen there
  Executable,  // which may yet load a runtime
  Runtime,     // but not its script
  All,
};

struct Program {
  std::string name;  // the service, where no unit or container gives one
  std::string process;
  std::string executable;
  std::string version;
  std::string runtime;
  Knowledge known = Knowledge::All;
  std::string own_code;
  std::string go_revision;  // of the module in `own_code`
};

// Shared by all processes that are alike.
struct Identity {
  std::shared_ptr<const Place> place;
  Program program;
  Labels labels;
  Decision decision = Decision::Kept;
  bool is_named_by_place = false;       // by its unit or container
  bool has_version_of_program = false;  // and not that of an image or a setting
};

Identity identify(std::shared_ptr<const Place> place, Program program, const Options& options);

}  // namespace wick::discovery
