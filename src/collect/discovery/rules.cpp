#include "discovery/rules.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "discovery/container.hpp"

namespace wick::discovery {
namespace {

constexpr std::array<std::string_view, 12> fact_keys = {
    "service_name", "namespace", "pod",     "workload", "container",  "image",
    "unit",         "runtime",   "version", "process",  "executable", "cgroup"};

std::string_view value_in(const Labels& values, std::string_view key) {
  const auto found = values.find(key);
  return found == values.end() ? std::string_view() : found->second;
}

// Replaces each ${NAME} by value(NAME).
std::string expand(std::string_view text, const auto& value) {
  std::string result;
  while (true) {
    const size_t open = text.find("${");
    const size_t close = text.find('}', open);
    if (close == std::string_view::npos) return result.append(text);
    result.append(text.substr(0, open)).append(value(text.substr(open + 2, close - open - 2)));
    text.remove_prefix(close + 1);
  }
}

}  // namespace

Result<Condition> Condition::parse(std::string_view text) {
  const size_t equals = text.find('=');
  Condition condition;
  condition.key_ = equals == std::string_view::npos ? "service_name" : trim(text.substr(0, equals));
  if (std::ranges::count(fact_keys, condition.key_) == 0) {
    return fail(ErrorKind::Invalid, "cannot match on \"{}\"; the keys are {}", condition.key_,
                fmt::join(fact_keys, ", "));
  }
  RE2::Options options;
  options.set_log_errors(false);
  options.set_dot_nl(true);
  options.set_max_mem(1 << 20);
  const std::string pattern(text.substr(equals + 1));
  condition.pattern_ = std::make_shared<const RE2>(pattern, options);
  if (!condition.pattern_->ok()) {
    return fail(ErrorKind::Invalid, "\"{}\" is not a regular expression: {}", pattern,
                condition.pattern_->error());
  }
  return condition;
}

bool Condition::holds(const Facts& facts, Labels* groups) const {
  const std::string_view value = value_in(facts, key_);
  std::vector<re2::StringPiece> caught(groups ? 1 + pattern_->NumberOfCapturingGroups() : 0);
  if (!pattern_->Match({value.data(), value.size()}, 0, value.size(), RE2::ANCHOR_BOTH,
                       caught.data(), static_cast<int>(caught.size()))) {
    return false;
  }
  if (groups == nullptr) return true;
  for (size_t i = 1; i < caught.size(); ++i) (*groups)[std::to_string(i)] = std::string(caught[i]);
  for (const auto& [name, i] : pattern_->NamedCapturingGroups()) {
    (*groups)[name] = std::string(caught[i]);
  }
  return true;
}

std::vector<std::string> Condition::group_names() const {
  std::vector<std::string> names;
  for (int i = 1; i <= pattern_->NumberOfCapturingGroups(); ++i) names.push_back(std::to_string(i));
  for (const auto& [name, i] : pattern_->NamedCapturingGroups()) names.push_back(name);
  return names;
}

Result<> Rule::check() const {
  if (match.empty()) return fail(ErrorKind::Invalid, "it needs match = {{ KEY = \"REGEX\" }}");
  if (labels.empty() != exclude) {
    return fail(ErrorKind::Invalid, "it needs either service or label, or else exclude = true");
  }
  std::vector<std::string> known(fact_keys.begin(), fact_keys.end());
  for (const Condition& condition : match) {
    for (std::string& name : condition.group_names()) known.push_back(std::move(name));
  }
  std::string problem;
  for (const auto& label : labels) {
    expand(label.second, [&](std::string_view name) {
      const auto meanings = std::ranges::count(known, name);
      if (meanings == 0) problem = fmt::format("${{{}}} is neither a key nor a group", name);
      if (meanings > 1)
        problem = fmt::format("${{{}}} has two meanings; name the group with (?P<NAME>...)", name);
      return "";
    });
  }
  if (!problem.empty()) return fail(ErrorKind::Invalid, "{}", problem);
  return {};
}

Decision Rules::apply(Facts facts, Keys unsure, Labels& labels) const {
  const auto is_unsure = [&](const Condition& each) { return unsure.contains(each.key()); };
  const auto surely_holds = [&](const Condition& each) {
    return !is_unsure(each) && each.holds(facts);
  };
  bool may_exclude = false;
  Labels set;
  std::map<std::string, bool> is_set_surely;  // by the first rule that may set it
  for (const Rule& rule : rules) {
    Labels groups;
    bool matches = true;
    const bool may_match = std::ranges::all_of(rule.match, [&](const Condition& each) {
      if (each.holds(facts, &groups)) return true;
      matches = false;
      return is_unsure(each);
    });
    if (!may_match) continue;
    const bool surely_matches = std::ranges::none_of(rule.match, is_unsure);
    if (rule.exclude && surely_matches) return Decision::Excluded;
    may_exclude |= rule.exclude;
    for (const auto& [key, text] : rule.labels) {
      bool is_sure = surely_matches;
      std::string value = label_value(expand(text, [&](std::string_view name) {
        is_sure &= !unsure.contains(name);
        return value_in(groups.contains(name) ? groups : facts, name);
      }));
      if (!is_sure || !value.empty()) is_set_surely.try_emplace(key, is_sure);
      if (matches && !value.empty()) set.try_emplace(key, std::move(value));
    }
  }
  for (const auto& [key, value] : set) facts[key] = labels[key] = value;
  for (const auto& [key, is_sure] : is_set_surely) {
    unsure.erase(key);
    if (!is_sure) unsure.insert(key);
  }

  if (std::ranges::any_of(exclude, surely_holds)) return Decision::Excluded;
  if (!include.empty() && std::ranges::none_of(include, surely_holds)) {
    return std::ranges::any_of(include, is_unsure) ? Decision::Undecided : Decision::Excluded;
  }
  may_exclude |= std::ranges::any_of(exclude, is_unsure);
  return may_exclude ? Decision::Undecided : Decision::Kept;
}

}  // namespace wick::discovery
