#include "render/amounts.hpp"

#include <array>

#include "render/width.hpp"

namespace wick::render {
namespace {

using namespace std::chrono_literals;
using query::Metadata;

// Averaged over a window that is mostly before the first sample, a busy service would look idle.
std::optional<std::string> load(const Metadata& metadata) {
  const auto overall = query::cores(metadata.measured, metadata.total, metadata.length());
  if (!overall || metadata.measured.type != "cpu") return std::nullopt;
  const auto sampled =
      metadata.sampled && !metadata.peak
          ? query::cores(metadata.measured, metadata.total, metadata.sampled->length())
          : std::nullopt;
  if (!sampled || (*sampled > *overall * 0.9 && *sampled < *overall * 1.1)) {
    return fmt::format("{:.2f} cores", *overall);
  }
  return fmt::format("{:.2f} cores over the {} sampled", *sampled,
                     rounded_duration(metadata.sampled->length()));
}

}  // namespace

std::string rounded_duration(Duration duration) {
  if (duration < 1ms) return fmt::format("{}ns", duration.count());
  if (duration < 1s) return format_duration(duration);
  if (duration >= 1min) return format_duration(duration - duration % 1s);
  return fmt::format("{:.3g}s", std::chrono::duration<double>(duration).count());
}

std::string amount(int64_t value, const ValueType& measured) {
  if (measured.unit == "nanoseconds") return rounded_duration(Duration(value));
  if (measured.unit == "count") return std::to_string(value);
  if (measured.unit != "bytes" || value < 1024) return fmt::format("{} {}", value, measured.unit);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double scaled = static_cast<double>(value) / 1024;
  size_t unit = 0;
  for (; scaled >= 1024; ++unit) scaled /= 1024;
  return fmt::format("{:.1f} {}", scaled, units[unit]);
}

std::string heading(const Metadata& metadata, const Terminal& terminal, std::string_view untitled,
                    std::string_view view) {
  const std::string& type = metadata.measured.type;
  std::vector<std::string> parts = {
      metadata.service.empty() ? std::string(untitled) : metadata.service,
      type == "cpu" ? std::string(view) : fmt::format("{} {}", type, view)};
  if (metadata.range && metadata.range->from != WallTime()) {
    const std::string from = format_utc(metadata.range->from);
    const std::string to = format_utc(metadata.range->to);
    std::string span = fmt::format("{} → {}", from, to);
    if (display_width(span) <= terminal.columns.value_or(SIZE_MAX)) {
      parts.push_back(std::move(span));
    } else {
      parts.insert(parts.end(), {"from " + from, "to " + to});
    }
  }
  return dotted_line(terminal, ink::bold, parts);
}

std::vector<std::string> plan_parts(const Metadata& metadata) {
  if (metadata.plan) {
    return {"Tier: " + metadata.plan->tier,
            "retention " + format_duration(metadata.plan->retention)};
  }
  if (metadata.source.empty()) return {};
  return {"Source: " + metadata.source};
}

std::string footer(const Metadata& metadata, const Terminal& terminal) {
  std::vector<std::string> parts = plan_parts(metadata);
  if (metadata.range && metadata.range->length() > 0s) {
    parts.push_back("window " + rounded_duration(metadata.range->length()));
  }
  if (metadata.peak) {
    parts.push_back(fmt::format("busiest {}% ({})", metadata.peak->percent,
                                rounded_duration(metadata.peak->length)));
  }
  parts.push_back("total " + amount(metadata.total, metadata.measured));
  if (metadata.total != metadata.unfiltered_total) {
    parts.push_back(fmt::format("filtered to {:.1f}% of all",
                                query::percent(metadata.total, metadata.unfiltered_total)));
  }
  if (auto cores = load(metadata)) parts.push_back(std::move(*cores));
  if (metadata.plan) parts.push_back("from " + metadata.source);
  return dotted_line(terminal, ink::dim, parts);
}

}  // namespace wick::render
