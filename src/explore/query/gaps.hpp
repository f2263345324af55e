// Why a type could not be collected, gathered over windows. One thread. Keeps the first 16.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "profile/window.hpp"

namespace wick::query {

class Gaps {
 public:
  // An empty `service` stands for all.
  Gaps(std::string service, const TypeName& type);

  // `labels` are those that the query selects by.
  void note(const Gap& gap, const Labels& labels = {});
  bool empty() const { return found_.empty(); }

  // For an answer that has other data, and for one that has none.
  std::vector<std::string> warnings() const;
  std::string explanation() const;

 private:
  // Each after the prefix for its kind.
  std::vector<std::string> sentences(std::string_view of_types, std::string_view of_labels) const;

  std::string service_;
  std::optional<ProfileType> type_;
  std::set<Gap> found_;
};

}  // namespace wick::query
