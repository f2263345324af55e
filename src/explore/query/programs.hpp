// What a server's series say of the services that a query reads, since its stacks come without
// labels. One thread. Holds 20,000 services.
#pragma once

#include "profile/profile.hpp"

namespace wick::query {

// Keeps the labels that both have, and all that either calls the application's own code.
void keep_shared_labels(Labels& shared, const Labels& more);

class Programs {
 public:
  // The labels that it needs of a series.
  static std::vector<std::string> keys();

  void note(const Labels& series);

  // `known`, and what the series of that service share. An empty name stands for all.
  Labels labels_of(const std::string& service, Labels known) const;

 private:
  std::map<std::string, Labels> by_service_;
};

}  // namespace wick::query
