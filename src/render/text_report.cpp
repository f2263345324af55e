#include "render/text_report.hpp"

#include <array>

#include "render/text_graph.hpp"
#include "render/width.hpp"

namespace wick::render {
namespace {

using namespace std::chrono_literals;
using query::Metadata;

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

std::string heading(const Metadata& metadata, const Terminal& terminal, std::string_view untitled) {
  const std::string& type = metadata.measured.type;
  std::vector<std::string> parts = {
      metadata.service.empty() ? std::string(untitled) : metadata.service,
      type == "cpu" ? "profile" : type + " profile"};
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

std::string table(const query::Report& report, const Terminal& terminal) {
  const ValueType& measured = report.metadata.measured;
  const bool timed = measured.unit == "nanoseconds" || measured.type == "cpu";
  const std::string title =
      fmt::format("Top {} by self {}", report.top.size(), timed ? "time" : measured.unit);
  const size_t rank_columns = std::max<size_t>(4, std::to_string(report.top.size()).size());
  std::string text = dotted_line(terminal, ink::bold, {title});
  text += dotted_line(terminal, ink::dim,
                      {fmt::format("{:>{}}  SELF %  TOTAL %  FRAME", "#", rank_columns)});
  size_t rank = 0;
  for (const query::TopRow& row : report.top) {
    const std::string figures = fmt::format("{:{}}  {:5.1f}%  {:6.1f}%  ", ++rank, rank_columns,
                                            query::percent(row.self, report.metadata.total),
                                            query::percent(row.total, report.metadata.total));
    text += figures + fit(terminal, site_label(terminal, row.site), figures.size()) + "\n";
  }
  return text;
}

// Averaged over a window that is mostly before the first sample, a busy service would look idle.
std::optional<std::string> load(const Metadata& metadata) {
  const auto overall = query::cores(metadata, metadata.range);
  if (!overall || metadata.measured.type != "cpu") return std::nullopt;
  const auto sampled = query::cores(metadata, metadata.sampled);
  if (!sampled || (*sampled > *overall * 0.9 && *sampled < *overall * 1.1)) {
    return fmt::format("{:.2f} cores", *overall);
  }
  return fmt::format("{:.2f} cores over the {} sampled", *sampled,
                     rounded_duration(metadata.sampled->length()));
}

std::string footer(const Metadata& metadata, const Terminal& terminal) {
  std::vector<std::string> parts;
  if (!metadata.source.empty()) parts.push_back("Source: " + metadata.source);
  if (metadata.range && metadata.range->length() > 0s) {
    parts.push_back("window " + rounded_duration(metadata.range->length()));
  }
  parts.push_back("total " + amount(metadata.total, metadata.measured));
  if (metadata.total != metadata.unfiltered_total) {
    parts.push_back(fmt::format("filtered to {:.1f}% of all",
                                query::percent(metadata.total, metadata.unfiltered_total)));
  }
  if (auto cores = load(metadata)) parts.push_back(std::move(*cores));
  return dotted_line(terminal, ink::dim, parts);
}

}  // namespace

std::string text_report(const query::Report& report, const Terminal& terminal,
                        std::string_view untitled) {
  std::string text = heading(report.metadata, terminal, untitled) + "\n";
  if (terminal.columns) text += text_graph(report.flame, terminal) + "\n";
  return text + table(report, terminal) + "\n" + footer(report.metadata, terminal);
}

}  // namespace wick::render
