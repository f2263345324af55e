// A user's regular expression. Any thread. It is at most 4 KiB, compiles to at most 1 MiB and
// matches in linear time.
#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"

namespace re2 {
class RE2;
}

namespace wick::query {

class Pattern {
 public:
  // An empty text gives no pattern, which matches nothing. `flag` starts any error.
  [[nodiscard]] static Result<Pattern> compile(std::string_view flag, const std::string& text);

  explicit operator bool() const { return compiled_ != nullptr; }
  std::string_view text() const;

  // Any part of it.
  bool matches(std::string_view text) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace wick::query
