#include "render/svg.hpp"

#include <algorithm>
#include <functional>

#include "base/text.hpp"
#include "formats/spelling/origin.hpp"
#include "render/amounts.hpp"
#include "render/text_diff.hpp"
#include "terminal/width.hpp"

namespace wick::render {
namespace {

constexpr double image_width = 1200;
constexpr double image_margin = 12;
constexpr double least_box_width = 0.25;
constexpr double glyph_width = 6.7;
constexpr uint32_t box_height = 18;
constexpr uint32_t deepest_row = 1000;
constexpr std::string_view grey_fill = "#d5d8dd";

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char each : printable(text)) {
    if (each == '<' || each == '>' || each == '&') {
      escaped += fmt::format("&#{};", int{each});
    } else {
      escaped += each;
    }
    // U+FFFE and U+FFFF are valid UTF-8, but not XML.
    if (escaped.ends_with("\xEF\xBF\xBE") || escaped.ends_with("\xEF\xBF\xBF"))
      escaped.back() = '\xBD';
  }
  return escaped;
}

// A script's file is the first thing to go.
std::string box_label(const FrameText& frame, size_t columns) {
  const std::string_view name =
      frame.name.size() > columns ? formats::spelling::name_without_script(frame) : frame.name;
  return shorten(printable(name), columns);
}

struct BoxLook {
  std::string fill;
  std::string details;
};

class SvgGraph {
 public:
  explicit SvgGraph(std::string_view caption) {
    constexpr auto columns = static_cast<size_t>(image_width / glyph_width) - 4;
    for (const std::string_view line : split(trim(caption), '\n')) {
      top_ += box_height;
      body_ += fmt::format("<text x=\"{}\" y=\"{}\">{}</text>\n", image_margin, top_,
                           xml_text(shorten(printable(line), columns)));
    }
    bottom_ = top_ += box_height;
  }

  // In the order of a FlameTree's nodes. `share` is of the whole width.
  void add(uint32_t depth, double share, const query::Site& site,
           const std::function<BoxLook()>& look) {
    const double width = share * (image_width - 2 * image_margin);
    next_x_.resize(depth + 1);
    const double x = next_x_[depth];
    next_x_[depth] += width;
    next_x_.push_back(x);
    if (width < least_box_width || depth > deepest_row) return;
    const auto [fill, details] = look();
    const uint32_t y = top_ + depth * box_height;
    bottom_ = std::max(bottom_, y + box_height);
    body_ += fmt::format(
        "<g><title>{}\n{}</title><rect x=\"{:.2f}\" y=\"{}\" width=\"{:.2f}\" height=\"{}\" "
        "fill=\"{}\"/>",
        xml_text(site.name), xml_text(details), x, y, width > 2 ? width - 1 : width, box_height - 1,
        fill);
    if (const auto columns = static_cast<size_t>(width / glyph_width); columns > 4) {
      body_ += fmt::format(R"(<text x="{:.2f}" y="{}">{}</text>)", x + 3, y + box_height - 5,
                           xml_text(box_label(site.text(), columns - 1)));
    }
    body_ += "</g>\n";
  }

  std::string finish() const {
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {0} {1}\" width=\"{0}\" "
        "height=\"{1}\" font-family=\"monospace\" font-size=\"11\" fill=\"#1b1f27\">\n"
        "<rect width=\"{0}\" height=\"{1}\" fill=\"#fff\"/>\n{2}</svg>\n",
        image_width, bottom_ + image_margin, body_);
  }

 private:
  std::string body_;
  std::vector<double> next_x_ = {image_margin};  // by depth
  uint32_t top_ = 4;
  uint32_t bottom_ = 0;
};

// Orange is the kernel's alone.
std::string package_fill(std::string_view package, FrameKind kind) {
  if (package.empty()) return std::string(grey_fill);
  if (kind == FrameKind::Kernel) return "#f7b267";
  uint32_t hash = 0;
  for (const char each : package) hash = (hash ^ static_cast<uint8_t>(each)) * 16'777'619;
  return fmt::format("hsl({},55%,{}%)", 70 + (hash >> 8) % 260, 74 + (hash >> 24) % 10);
}

std::string change_fill(const query::Shift& shift) {
  if (shift.within_noise() || std::abs(shift.points) < 0.1) return std::string(grey_fill);
  const double strength = std::sqrt(std::min(std::abs(shift.points) / 20, 1.0));
  return fmt::format("hsl({},85%,{:.0f}%)", shift.points > 0 ? 4 : 212, 88 - 20 * strength);
}

std::string place_text(const query::Site& place) {
  if (place.file.empty()) return {};
  return place.line == 0 ? " · " + place.file : fmt::format(" · {}:{}", place.file, place.line);
}

std::string part_text(int64_t value, const query::Metadata& metadata) {
  return fmt::format("{:.2f}% ({})", query::percent(value, metadata.total),
                     amount(value, metadata));
}

}  // namespace

std::string svg_report(const query::Report& report) {
  const query::Metadata& metadata = report.metadata;
  const query::FlameTree& tree = report.flame;
  const std::vector<std::string> packages = query::packages_of(tree);
  SvgGraph graph(fmt::format("{}\n{}", trim(heading(metadata, {}, "Wick", "profile")),
                             trim(footer(metadata, {}))));
  for (const query::FlameNode& node : tree.nodes) {
    const double share = query::percent(node.total, metadata.total) / 100;
    graph.add(node.depth, share, tree.sites[node.site], [&] {
      return BoxLook{
          package_fill(packages[node.site], tree.sites[node.site].kind),
          fmt::format("total {} · self {}{}", part_text(node.total, metadata),
                      part_text(node.self, metadata), place_text(tree.places[node.place]))};
    });
  }
  return graph.finish();
}

std::string svg_diff(const query::Diff& diff) {
  const query::Metadata& before = diff.base.metadata;
  const query::Metadata& after = diff.next.metadata;
  SvgGraph graph(fmt::format("{}\nRed grew, blue shrank, grey is unchanged or within noise.",
                             trim(diff_heading(diff, "diff", {}))));
  for (const query::DiffNode& node : diff.nodes) {
    // The mean of both shares, so that what vanished still shows.
    const double share = (query::percent(node.base.total, before.total) +
                          query::percent(node.next.total, after.total)) /
                         200;
    graph.add(node.next.depth, share, diff.sites[node.next.site], [&] {
      return BoxLook{
          change_fill(node.total),
          fmt::format("{} → {}{}", part_text(node.base.total, before),
                      part_text(node.next.total, after), place_text(diff.places[node.next.place]))};
    });
  }
  return graph.finish();
}

}  // namespace wick::render
