#include "query/source.hpp"

namespace wick::query {

tl::unexpected<Problem> no_data(std::string_view reason, std::string message, Details details) {
  details["reason"] = std::string(reason);
  return tl::unexpected(Problem({ErrorKind::NoData, std::move(message)}, std::move(details)));
}

std::string describe(const Labels& labels) {
  std::string text;
  for (const auto& [key, value] : labels) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", key, value);
  }
  return text;
}

}  // namespace wick::query
