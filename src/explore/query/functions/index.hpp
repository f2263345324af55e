// Finds the function that each frame is in, and whose code that is. One thread. Its size follows
// its input, which the caller bounds.
#pragma once

#include <tsl/robin_map.h>

#include <string>
#include <vector>

#include "base/hash.hpp"
#include "profile/builder.hpp"
#include "profile/names.hpp"
#include "profile/stack_table.hpp"
#include "query/analysis.hpp"
#include "query/pattern.hpp"

namespace wick::query {

using FunctionId = uint32_t;

// As one build has it. functions/names.hpp decides which of these are one function.
struct Function {
  std::string name;
  std::string home;    // its source, as spelling::home_of gives it
  std::string binary;  // without its folder and release
  std::string build_id;
  std::string file;
  uint32_t start_line = 0;
  FrameKind kind = FrameKind::Native;
  bool is_unnamed = false;
  bool is_hosted = false;
  Origin origin = Origin::None;
  std::string service;

  FrameText text() const {
    return {.name = name, .file = file, .kind = kind, .is_unnamed = is_unnamed};
  }
};

struct Role {
  bool is_process = false;
  bool is_interpreter = false;
  bool is_hosted = false;
  bool is_own = false;
};

class FunctionIndex {
 public:
  // If there is a pattern, the names and paths that it matches are the application's, and no other.
  explicit FunctionIndex(Pattern own = {}) : own_(std::move(own)) {}

  // By frame. `labels` are those of the stacks. With `needs_paths`, a script that has no path is
  // not the application's.
  std::vector<FunctionId> add(const Names& names, const StackTable& stacks, const Labels& labels,
                              bool needs_paths = false);

  const std::vector<Function>& all() const { return functions_; }
  const Function& operator[](FunctionId id) const { return functions_[id]; }

  // Where no code of the application has been seen, the nearest to it takes its place.
  bool counts_as_own(FunctionId id) const { return origins_[id] == nearest_; }
  Role role_of(FunctionId id) const {
    Role role = roles_[id];
    role.is_own = counts_as_own(id);
    return role;
  }
  bool has_own() const { return nearest_ == Origin::Own; }
  bool has_interpreter() const { return has_interpreter_; }

 private:
  // A frame without what differs inside a function. Its column says whether it ran beside a VM.
  struct Key {
    Frame frame;
    StringId service = 0;

    bool operator==(const Key&) const = default;
  };

  void add(const FrameText& frame, const formats::spelling::Surroundings& around,
           const std::string& service);

  Pattern own_;
  std::vector<Function> functions_;
  std::vector<Role> roles_;  // of each, apart, since every frame needs one. None is own yet.
  std::vector<Origin> origins_;
  ProfileBuilder strings_;
  tsl::robin_map<Key, FunctionId, BytesHash> known_;
  Origin nearest_ = Origin::Standard;
  bool has_interpreter_ = false;
};

// A name that stands for a function until all are known and can be given their real ones.
inline std::string alias_of(FunctionId id) {
  return std::to_string(id);
}
inline FunctionId aliased(const std::string& alias) {
  return static_cast<FunctionId>(std::stoul(alias));
}

}  // namespace wick::query
