#include "formats/pprof_types.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"
#include "formats/common.hpp"
#include "profile/sample_weight.hpp"

namespace wick::formats {
namespace {

struct TypeAlias {
  ProfileType ours;
  std::string_view theirs;
  PprofType period;
};

// Wick writes a type by its first entry.
constexpr std::array<TypeAlias, 9> type_aliases = {{
    {ProfileType::Alloc, "alloc_space", {"space", "bytes"}},
    {ProfileType::InUse, "inuse_space", {"space", "bytes"}},
    {ProfileType::MemoryGrowth, "memory_growth", {"space", "bytes"}},
    {ProfileType::Contention, "delay", {"contentions", "count"}},
    {ProfileType::ContentionCount, "contentions", {"contentions", "count"}},
    {ProfileType::Threads, "threads", {"threads", "count"}},
    {ProfileType::Threads, goroutine_type},
    {ProfileType::Threads, "goroutines"},
    {ProfileType::OffCpu, "off_cpu"},
}};

// Near enough to be found by Wick's name, but not to be called by it.
constexpr std::array<TypeAlias, 2> loose_aliases = {
    {{ProfileType::InUse, "space"}, {ProfileType::Threads, "threadcreate"}}};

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

std::optional<size_t> find_events(const PprofTypes& file, std::string_view type) {
  if (type == "alloc_space") return find_type(file, "alloc_objects");
  if (type == "inuse_space") return find_type(file, "inuse_objects");
  const bool is_of_locks = type_named(type) == ProfileType::Contention || type == "contentions";
  return is_of_locks && find_type(file, "delay") ? find_type(file, "contentions") : std::nullopt;
}

ChosenType describe_type(const PprofTypes& file, size_t index) {
  const auto [type, unit] = file.sample_types[index];
  const std::optional<size_t> events = find_events(file, type);
  if (const int64_t scale = nanoseconds_in(unit); scale != 0) {
    const int64_t period = type == file.period_type.type ? period_nanoseconds(file) : 0;
    return {index, scale, {type_named(type), "nanoseconds", period}, events, file.period};
  }
  if (type == "samples" || type == "sample") {
    const std::string_view clock = period_nanoseconds(file) > 0 ? file.period_type.type : "cpu";
    return {index, 1, {TypeName(type_text(clock)), std::string(samples_unit), 1}};
  }
  return {index,
          1,
          {type_named(type), type_text(unit), 0, type == goroutine_type},
          events,
          file.period};
}

}  // namespace

int64_t ChosenType::weight(int64_t value, int64_t count) const {
  const int64_t each = value / std::max<int64_t>(count, 1);
  if (measured.unit == "bytes") return allocation_weight(each, sampling);
  // One wait in `sampling` is taken. Their lengths vary, which about doubles the variance.
  const int64_t repeats = std::clamp<int64_t>(sampling, 1, INT32_MAX);
  return measured.unit == "nanoseconds" ? std::min(each, heaviest_wait_ns / 2) * 2 * repeats
                                        : repeats;
}

PprofNames pprof_names(const Profile& profile) {
  const ValueType& measured = profile.value_type;
  if (measured.unit == samples_unit) return {{"samples", "count"}, {"samples", "count"}};
  if (measured.counts_goroutines) return {{goroutine_type, "count"}, {goroutine_type, "count"}};
  const auto* alias = std::ranges::find(type_aliases, measured.type.known(), &TypeAlias::ours);
  if (alias != type_aliases.end() && !alias->period.type.empty()) {
    return {{alias->theirs, measured.unit}, alias->period};
  }
  return {{measured.type.text(), measured.unit}, {measured.type.text(), measured.unit}};
}

TypeName type_named(std::string_view sample_type) {
  const auto* alias = std::ranges::find(type_aliases, sample_type, &TypeAlias::theirs);
  return alias == type_aliases.end() ? TypeName(type_text(sample_type)) : alias->ours;
}

Result<ChosenType> choose_type(const PprofTypes& file, const std::optional<TypeName>& wanted) {
  if (!wanted) {
    const auto named =
        file.default_type.empty() ? std::nullopt : find_type(file, file.default_type);
    return describe_type(file, named.value_or(file.sample_types.size() - 1));
  }
  if (const auto index = find_type(file, wanted->text())) return describe_type(file, *index);
  for (const TypeAlias& alias : loose_aliases) {
    const auto index = find_type(file, alias.theirs);
    if (*wanted == alias.ours && index) return describe_type(file, *index);
  }
  std::string offered;
  for (size_t index = 0; index < file.sample_types.size(); ++index) {
    ChosenType chosen = describe_type(file, index);
    if (chosen.measured.type == *wanted) {
      // Where the file counts samples of that clock, a period converts them to time.
      const int64_t period = period_nanoseconds(file);
      if (period == 0 || chosen.measured.unit != samples_unit) return chosen;
      return ChosenType{index, period, {chosen.measured.type, "nanoseconds", period}};
    }
    offered += (index == 0 ? "" : ", ") + type_text(file.sample_types[index].type);
  }
  return fail(ErrorKind::Invalid, "no samples of the type \"{}\"; --type can be: {}",
              wanted->text(), offered);
}

}  // namespace wick::formats
