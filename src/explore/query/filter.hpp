// Keeps or drops whole stacks by the functions they pass through. Any thread.
#pragma once

#include <string>

#include "base/result.hpp"
#include "profile/names.hpp"
#include "profile/stack_table.hpp"
#include "query/pattern.hpp"

namespace wick::query {

// An empty one is not applied. Patterns are RE2's, and may match any part.
struct FilterPatterns {
  std::string focus;    // a pattern for names
  std::string hide;     // a pattern for names
  std::string path;     // a pattern for source files
  std::string package;  // a name
  bool hide_idle = false;

  bool operator==(const FilterPatterns&) const = default;
};

class StackFilter {
 public:
  [[nodiscard]] static Result<StackFilter> compile(const FilterPatterns& patterns);

  // Nothing of a dropped stack stays behind, not even its names.
  void apply(Profile& profile) const;

  // For stacks in another form: one is kept if `keeps` holds for its frames' marks, joined by OR.
  uint8_t marks(const FrameText& frame) const;
  bool keeps(uint8_t marks) const;

  // By stack.
  std::vector<uint8_t> kept_stacks(const Names& names, const StackTable& stacks) const;

  bool keeps_all() const { return !focus_ && !hide_ && !hide_idle_ && !reads_files(); }
  bool reads_files() const { return path_ || !package_.empty(); }

 private:
  Pattern focus_;
  Pattern hide_;
  Pattern path_;
  std::string package_;
  bool hide_idle_ = false;
};

}  // namespace wick::query
