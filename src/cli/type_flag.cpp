#include "cli/type_flag.hpp"

#include <fmt/format.h>

#include <array>

#include "base/nearest.hpp"
#include "base/text.hpp"
#include "formats/pprof_types.hpp"

namespace wick::cli {
namespace {

// What other profilers call them, which spelling alone would not find.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> other_type_words = {{
    {"heap", "inuse"},
    {"memory", "inuse"},
    {"mutex", "contention"},
    {"lock", "contention"},
    {"block", "offcpu"},
    {"leak", "inuse"},
}};

std::string nearest_type(std::string_view name) {
  const TypeName known = formats::type_named(name);
  name = known.text();
  for (const auto& [theirs, ours] : other_type_words) {
    if (name == theirs) name = ours;
  }
  return nearest(name, type_names());
}

}  // namespace

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  names.reserve(profile_types.size());
  for (const TypeFacts& facts : profile_types) {
    if (!facts.is_event) names.emplace_back(facts.name);
  }
  return names;
}

Result<ProfileType> parse_type(std::string_view name) {
  if (const auto type = profile_type_named(name); type && !facts_of(*type).is_event) return *type;
  return fail(ErrorKind::Invalid, "\"{}\" is not a profile type; the nearest is \"{}\", of: {}",
              cut_utf8(name, 64), nearest_type(name), fmt::join(type_names(), ", "));
}

Setting& declare_hide_idle(Settings& settings, bool& target) {
  return settings.boolean("hide-idle", target,
                          "Drop the stacks of threads that wait for work, which end in [idle]");
}

}  // namespace wick::cli
