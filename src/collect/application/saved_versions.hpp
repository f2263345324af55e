// The versions of running processes, kept in the state directory. Their files may have changed by
// the time the next agent sees them. At most 4,096. One thread.
#pragma once

#include <map>

#include "application/invocation.hpp"

namespace wick::application {

class SavedVersions {
 public:
  // Keeps nothing if `state_dir` is empty.
  explicit SavedVersions(const std::string& state_dir);
  ~SavedVersions() { save(); }
  SavedVersions(const SavedVersions&) = delete;
  SavedVersions& operator=(const SavedVersions&) = delete;

  // Empty if there is none.
  std::string find(const ProcessStart& start) const;
  void note(const ProcessStart& start, const std::string& version);

  // Writes only if a new process is still running.
  void save();

 private:
  struct Saved {
    size_t process = 0;  // tells it from another with its id, and from itself after an exec
    std::string version;
    bool is_new = false;
  };

  size_t mark_of(const ProcessStart& start) const;

  std::string path_;
  std::string boot_;
  std::map<uint32_t, Saved> by_pid_;
};

}  // namespace wick::application
