#include "cli/file_formats.hpp"

#include <array>

#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "query/file_source.hpp"
#include "render/csv.hpp"
#include "render/json.hpp"
#include "render/svg.hpp"
#include "serve/page.hpp"

namespace wick::cli {
namespace {

std::string encode_pprof(const Export& content) {
  Labels more;
  if (const Duration ran = content.metadata.ran;
      ran > Duration() && ran != content.profile.duration)
    more.emplace(query::load_time_label, std::to_string(ran.count()));
  if (content.metadata.scale == 1)
    return formats::gzip(formats::write_pprof(content.profile, more));
  return formats::gzip(
      formats::write_pprof(query::in_whole_units(content.profile, content.metadata.scale)));
}

std::string encode_folded(const Export& content) {
  if (content.metadata.scale == 1) return formats::write_folded(content.profile);
  return formats::write_folded(query::in_whole_units(content.profile, content.metadata.scale));
}

std::string encode_csv(const Export& content) {
  const Profile& profile = content.profile;
  return render::csv_table(
      content.tables ? content.tables->rows : query::top_table(profile, content.options.detail),
      profile.total(), profile.value_type.unit, content.metadata.scale);
}

std::string encode_svg(const Export& content) {
  return render::svg_report(
      query::make_report(content.profile, content.metadata, content.options, content.tables));
}

query::ReportOptions as_asked(query::ReportOptions asked) {
  return asked;
}

// The page shows lines under their functions, so it has no use for a graph by line.
query::ReportOptions page_view(query::ReportOptions asked) {
  return {.top = page_rows, .max_nodes = asked.max_nodes, .locations = true};
}

std::string encode_html(const Export& content) {
  return serve::page_with_answer(render::json_report(query::make_report(
      content.profile, content.metadata, page_view(content.options), content.tables)));
}

std::string encode_diff_html(const query::Diff& diff) {
  return serve::page_with_answer(render::json_diff(diff, page_rows));
}

constexpr std::array file_formats = {FileFormat{".pb.gz", encode_pprof},
                                     FileFormat{".pprof", encode_pprof},
                                     FileFormat{".folded", encode_folded},
                                     FileFormat{".csv", encode_csv, nullptr, as_asked},
                                     FileFormat{".svg", encode_svg, render::svg_diff, as_asked},
                                     FileFormat{".html", encode_html, encode_diff_html, page_view}};

}  // namespace

std::optional<query::ReportOptions> view_for(std::string_view name, query::ReportOptions asked) {
  const FileFormat* format = format_of(name);
  if (format == nullptr) return asked;
  if (format->view == nullptr) return std::nullopt;
  // JSON may be printed beside the file, so both must be served.
  query::ReportOptions shown = format->view(asked);
  if (shown.detail != asked.detail) return std::nullopt;
  shown.locations |= asked.locations;
  return shown;
}

const FileFormat* format_of(std::string_view name) {
  for (const FileFormat& format : file_formats) {
    if (name.ends_with(format.ending)) return &format;
  }
  return nullptr;
}

}  // namespace wick::cli
