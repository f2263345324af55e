// Between Wick's profile types and pprof's sample types. Any thread.
#pragma once

#include <span>
#include <string_view>

#include "base/result.hpp"
#include "profile/profile.hpp"

namespace wick::formats {

inline constexpr std::string_view goroutine_type = "goroutine";

struct PprofType {
  std::string_view type;
  std::string_view unit;
};

struct PprofNames {
  PprofType sample;
  PprofType period;
};

// Go's names where it has any, so that tools know them. They may point into the profile.
PprofNames pprof_names(const Profile& profile);

// Wick's name for a sample type, or else that type's own.
TypeName type_named(std::string_view sample_type);

struct PprofTypes {
  std::span<const PprofType> sample_types;  // at least one
  std::string_view default_type;
  PprofType period_type;
  int64_t period = 0;
};

struct ChosenType {
  size_t index = 0;   // into each sample's values
  int64_t scale = 1;  // turns a stored value into one of `measured`
  ValueType measured;
  // Go's heap and lock profiles have a second value that counts the events.
  std::optional<size_t> events;
  int64_t sampling = 0;  // the file's own period

  // Of each of the samples behind a value, given that count.
  int64_t weight(int64_t value, int64_t count) const;
};

// With nothing `wanted`, the choice is pprof's: the file's default, else its last type.
[[nodiscard]] Result<ChosenType> choose_type(const PprofTypes& file,
                                             const std::optional<TypeName>& wanted);

}  // namespace wick::formats
