#include "formats/pprof_types.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "formats/common.hpp"

namespace wick::formats {
namespace {

// Wick's name for a type, and another producer's.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> type_aliases = {{
    {"alloc", "alloc_space"},
    {"inuse", "inuse_space"},
    {"inuse", "space"},
    {"contention", "delay"},
    {"offcpu", "off_cpu"},
    {"threads", "threadcreate"},
}};

// 0 for a unit that is not one of time.
int64_t nanoseconds_in(std::string_view unit) {
  if (unit == "nanoseconds" || unit == "ns") return 1;
  if (unit == "microseconds" || unit == "us") return 1'000;
  if (unit == "milliseconds" || unit == "ms") return 1'000'000;
  if (unit == "seconds" || unit == "s") return 1'000'000'000;
  return 0;
}

// 0 where the period is missing or is not a time.
int64_t period_nanoseconds(const PprofTypes& file) {
  int64_t period = 0;
  if (__builtin_mul_overflow(file.period, nanoseconds_in(file.period_type.unit), &period)) return 0;
  return std::max<int64_t>(period, 0);
}

std::string type_text(std::string_view text) {
  return repair_utf8(cut_utf8(text, 64));
}

std::optional<size_t> find_type(const PprofTypes& file, std::string_view type) {
  const auto found = std::ranges::find(file.sample_types, type, &PprofType::type);
  if (found == file.sample_types.end()) return std::nullopt;
  return found - file.sample_types.begin();
}

ChosenType describe_type(const PprofTypes& file, size_t index) {
  const auto [type, unit] = file.sample_types[index];
  if (const int64_t scale = nanoseconds_in(unit); scale != 0) {
    const int64_t period = type == file.period_type.type ? period_nanoseconds(file) : 0;
    return {index, scale, {type_text(type), "nanoseconds", period}};
  }
  if (type == "samples" || type == "sample") {
    const std::string_view clock = period_nanoseconds(file) > 0 ? file.period_type.type : "cpu";
    return {index, 1, {type_text(clock), std::string(samples_unit), 1}};
  }
  return {index, 1, {type_text(type), type_text(unit)}};
}

}  // namespace

Result<ChosenType> choose_type(const PprofTypes& file, std::string_view wanted) {
  if (wanted.empty()) {
    const auto named =
        file.default_type.empty() ? std::nullopt : find_type(file, file.default_type);
    return describe_type(file, named.value_or(file.sample_types.size() - 1));
  }
  if (const auto index = find_type(file, wanted)) return describe_type(file, *index);
  for (const auto& [ours, theirs] : type_aliases) {
    const auto index = find_type(file, theirs);
    if (ours == wanted && index) return describe_type(file, *index);
  }
  std::string offered;
  for (size_t index = 0; index < file.sample_types.size(); ++index) {
    ChosenType chosen = describe_type(file, index);
    if (chosen.measured.type == wanted) {
      // The file counts samples of that clock; with a period they convert to time.
      const int64_t period = period_nanoseconds(file);
      if (period == 0) return chosen;
      return ChosenType{index, period, {chosen.measured.type, "nanoseconds", period}};
    }
    offered += (index == 0 ? "" : ", ") + type_text(file.sample_types[index].type);
  }
  return fail(ErrorKind::Invalid, "no samples of the type \"{}\"; --type can be: {}", wanted,
              offered);
}

}  // namespace wick::formats
