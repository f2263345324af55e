#include "query/metadata.hpp"

#include <algorithm>

#include "formats/common.hpp"

namespace wick::query {

std::optional<int64_t> Metadata::samples() const {
  if (sample_weight == 0) return std::nullopt;
  return std::max<int64_t>(total / sample_weight, 1);
}

Duration Metadata::length() const {
  if (peak) return peak->length;
  if (range && left_out) return range->length() - left_out->length();
  return range ? range->length() : Duration::zero();
}

std::optional<double> Metadata::load(int64_t value, Duration over) const {
  if (measured.type.is_level()) return in_units(value);
  if (over <= Duration::zero() || measured.unit == formats::samples_unit) return std::nullopt;
  const double per_nanosecond = static_cast<double>(value) / static_cast<double>(over.count());
  return measured.unit == "nanoseconds" ? per_nanosecond : per_nanosecond * 1e9;
}

std::string Metadata::load_unit() const {
  if (measured.type == ProfileType::Cpu) return "cores";
  if (measured.unit == "nanoseconds" || measured.type == ProfileType::Threads) return "threads";
  if (measured.type == ProfileType::ContentionCount) return "waits/s";
  return measured.type.is_level() ? measured.unit : measured.unit + "/s";
}

std::optional<double> Metadata::cores(int64_t value, Duration over) const {
  return measured.type == ProfileType::Cpu ? load(value, over) : std::nullopt;
}

}  // namespace wick::query
