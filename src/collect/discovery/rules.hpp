// The configuration's say in which processes are kept and what they are called. Any thread.
// Matching takes time linear in the text, and a pattern at most 1 MiB.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "profile/profile.hpp"

namespace re2 {
class RE2;
}

namespace wick::discovery {

// A process's discovered labels, with `process`, `executable`, `cgroup` and `image`.
using Facts = Labels;
using Keys = std::set<std::string, std::less<>>;

// Undecided: the answer turns on a fact that is not known yet.
enum class Decision { Kept, Undecided, Excluded };

class Condition {
 public:
  // "KEY=REGEX", or "REGEX" for the key service_name. It must match the whole value.
  [[nodiscard]] static Result<Condition> parse(std::string_view text);

  // Adds what the pattern's groups caught to `groups`, by number and by name.
  bool holds(const Facts& facts, Labels* groups = nullptr) const;

  const std::string& key() const { return key_; }
  std::vector<std::string> group_names() const;

 private:
  std::string key_;
  std::shared_ptr<const re2::RE2> pattern_;
};

struct Rule {
  std::vector<Condition> match;  // all must hold
  Labels labels;                 // in which ${NAME} stands for a fact or a group
  bool exclude = false;

  [[nodiscard]] Result<> check() const;
};

struct Rules {
  std::vector<Rule> rules;
  std::vector<Condition> include;  // if there are any, one must hold
  std::vector<Condition> exclude;  // none may

  // Sets each label from the first matching rule that has it. The facts under `unsure` are
  // good enough for labels, but may yet change.
  Decision apply(Facts facts, Keys unsure, Labels& labels) const;
};

}  // namespace wick::discovery
