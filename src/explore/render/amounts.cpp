#include "render/amounts.hpp"

#include <array>
#include <cmath>

#include "base/text.hpp"
#include "profile/levels.hpp"
#include "terminal/width.hpp"

namespace wick::render {
namespace {

using namespace std::chrono_literals;
using query::Metadata;

std::optional<std::string> load(const Metadata& metadata) {
  const auto figure = metadata.load(metadata.total, metadata.load_time());
  if (!figure || metadata.measured.type.is_level()) return std::nullopt;
  const std::string unit = metadata.load_unit();
  std::string text = quantity(*figure, unit) + (unit == "threads" ? " on average" : "");
  if (std::chrono::abs(metadata.load_time() - metadata.length()) <= metadata.length() / 50)
    return text;
  return fmt::format("{} over the {} sampled", text, rounded_duration(metadata.load_time()));
}

std::string_view total_word(const Metadata& metadata) {
  // Only these are known to be more than one snapshot.
  return metadata.measured.type.is_level() && metadata.plan ? "average" : "total";
}

std::string bytes_text(double value) {
  if (std::abs(value) < 1024) return fmt::format("{:.0f} bytes", value);
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (value /= 1024; std::abs(value) >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return fmt::format("{:.1f} {}", value, units[unit]);
}

bool names_itself(std::string_view unit) {
  return unit == "bytes" || unit == "bytes/s" || unit == "nanoseconds" || unit == "count";
}

}  // namespace

std::string rounded_duration(Duration duration) {
  const auto nanoseconds = static_cast<double>(duration.count());
  if (duration < 1us) return fmt::format("{}ns", duration.count());
  if (duration < 999'500ns) return fmt::format("{:.3g}us", nanoseconds / 1e3);
  if (duration < 10ms) return fmt::format("{:.2g}ms", nanoseconds / 1e6);
  if (duration < 1s) return format_duration(duration);
  if (duration >= 1min) return format_duration(duration - duration % 1s);
  return fmt::format("{:.3g}s", std::chrono::duration<double>(duration).count());
}

std::string bare_quantity(double value, std::string_view unit) {
  if (unit == "bytes") return bytes_text(value);
  if (unit == "bytes/s") return bytes_text(value) + "/s";
  if (unit == "nanoseconds") {
    const auto size = static_cast<int64_t>(std::min(std::abs(value), 0x1p62));
    return (value < 0 ? "-" : "") + rounded_duration(Duration(size));
  }
  if (const double size = std::abs(value); size > 1e-12 && size < 0.1) {
    // Two significant digits, or a week's load of a quiet service would be 0.00.
    return fmt::format("{:.{}f}", value,
                       1 - static_cast<int>(std::floor(std::log10(size * 1.005))));
  }
  const bool is_whole = unit != "cores" && std::abs(value - std::round(value)) < 5e-4;
  return fmt::format("{:.{}f}", value, is_whole ? 0 : 2);
}

std::string quantity(double value, std::string_view unit) {
  const std::string figure = bare_quantity(value, unit);
  if (figure == "1" && unit == "threads") return "1 thread";
  return names_itself(unit) ? figure : fmt::format("{} {}", figure, unit);
}

std::string amount(int64_t value, const Metadata& metadata) {
  const ValueType& measured = metadata.measured;
  if (measured.type == ProfileType::ContentionCount)
    return quantity(metadata.in_units(value), "waits");
  return quantity(metadata.in_units(value),
                  measured.type == ProfileType::Threads ? "threads" : measured.unit);
}

std::string heading(const Metadata& metadata, const Terminal& terminal, std::string_view untitled,
                    std::string_view view) {
  const TypeName& type = metadata.measured.type;
  std::vector<std::string> parts = {
      metadata.service.empty() ? std::string(untitled) : metadata.service,
      type == ProfileType::Cpu ? std::string(view) : fmt::format("{} {}", type.text(), view)};
  if (metadata.range && metadata.range->from != WallTime()) {
    const std::string from = metadata.time_text(metadata.range->from);
    const std::string to = metadata.time_text(metadata.range->to);
    std::string span =
        metadata.range->length() == 0s ? "at " + to : fmt::format("{} → {}", from, to);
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
  parts.push_back(fmt::format("{} {}", total_word(metadata), amount(metadata.total, metadata)));
  if (metadata.total != metadata.unfiltered_total) {
    parts.push_back(fmt::format("filtered to {:.1f}% of all",
                                query::percent(metadata.total, metadata.unfiltered_total)));
  }
  if (auto rate = load(metadata)) parts.push_back(std::move(*rate));
  if (metadata.plan) parts.push_back("from " + metadata.source);
  return dotted_line(terminal, ink::dim, parts);
}

std::string place_label(const Terminal& terminal, const query::Site& site) {
  std::string label(terminal.columns ? base_name(site.file) : site.file);
  return site.line == 0 ? label : fmt::format("{}:{}", label, site.line);
}

std::string site_label(const Terminal& terminal, const query::Site& site) {
  return site.name + (site.file.empty() ? "" : " ") + place_label(terminal, site);
}

}  // namespace wick::render
