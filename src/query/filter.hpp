// Keeps or drops whole stacks by the functions they pass through. Any thread. A pattern is at
// most 4 KiB, compiles to at most 8 MiB and matches in linear time.
#pragma once

#include <memory>
#include <string>

#include "base/result.hpp"
#include "wick/profile.hpp"

namespace re2 {
class RE2;
}

namespace wick::query {

class StackFilter {
 public:
  // RE2 patterns, which may match any part of a name. An empty one is not applied.
  [[nodiscard]] static Result<StackFilter> compile(const std::string& focus,
                                                   const std::string& hide);

  // Nothing of a dropped stack stays behind, not even its names.
  void apply(Profile& profile) const;

 private:
  std::shared_ptr<const re2::RE2> focus_;
  std::shared_ptr<const re2::RE2> hide_;
};

}  // namespace wick::query
