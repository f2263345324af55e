// Works out why a selector matched nothing, from what a source does hold. One thread.
// Remembers at most 10,000 names of each kind.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "query/source.hpp"

namespace wick::query {

bool has_labels(const Labels& labels, const Labels& wanted);

// For a selector whose processes have samples, but none with its labels or at its exact time.
// `wanted` describes its labels, ids apart, and `present` each set of those that there is.
Failure explain_unmatched(const Selector& selector, const std::string& wanted,
                          const std::vector<std::string>& present);

class Absence {
 public:
  explicit Absence(Selector selector) : selector_(std::move(selector)) {}

  // The source has samples of that kind. Returns whether they are the selector's.
  bool note_kind(const Labels& labels, const TypeName& type);
  void note(const Labels& labels, const TypeName& type, const TimeRange& window);
  // Of samples that are the selector's.
  void note_window(const TimeRange& window);

  // `place` names the source in a sentence. `held` is the span of all it has, if that is known.
  Failure explain(std::string_view place, const std::optional<TimeRange>& held) const;

 private:
  Failure explain_type(std::string_view subject, std::string_view place) const;
  Failure explain_idle(std::string_view subject, std::string_view place,
                       const std::optional<TimeRange>& held) const;

  Selector selector_;
  std::set<std::string> services_;
  std::set<TypeName> types_;      // of the wanted service
  std::set<std::string> labels_;  // of the wanted service and type, as KEY=VALUE
  std::optional<WallTime> last_before_;
  std::optional<WallTime> first_after_;
  std::optional<WallTime> last_;
};

}  // namespace wick::query
