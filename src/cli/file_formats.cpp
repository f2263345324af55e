#include "cli/file_formats.hpp"

#include <array>

#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "render/csv.hpp"
#include "render/json.hpp"
#include "render/svg.hpp"
#include "serve/page.hpp"

namespace wick::cli {
namespace {

std::string encode_pprof(const Export& content) {
  if (content.metadata.scale == 1) return formats::gzip(formats::write_pprof(content.profile));
  return formats::gzip(
      formats::write_pprof(query::in_whole_units(content.profile, content.metadata.scale)));
}

std::string encode_folded(const Export& content) {
  if (content.metadata.scale == 1) return formats::write_folded(content.profile);
  return formats::write_folded(query::in_whole_units(content.profile, content.metadata.scale));
}

std::string encode_csv(const Export& content) {
  const Profile& profile = content.profile;
  return render::csv_table(query::top_table(profile, content.options.detail), profile.total(),
                           profile.value_type.unit, content.metadata.scale);
}

std::string encode_svg(const Export& content) {
  return render::svg_report(query::make_report(content.profile, content.metadata, content.options));
}

// The page shows lines under their functions, so it has no use for a graph by line.
std::string encode_html(const Export& content) {
  const query::ReportOptions options{
      .top = page_rows, .max_nodes = content.options.max_nodes, .locations = true};
  return serve::page_with_answer(
      render::json_report(query::make_report(content.profile, content.metadata, options)));
}

std::string encode_diff_html(const query::Diff& diff) {
  return serve::page_with_answer(render::json_diff(diff, page_rows));
}

constexpr std::array file_formats = {FileFormat{".pb.gz", encode_pprof},
                                     FileFormat{".pprof", encode_pprof},
                                     FileFormat{".folded", encode_folded},
                                     FileFormat{".csv", encode_csv},
                                     FileFormat{".svg", encode_svg, render::svg_diff},
                                     FileFormat{".html", encode_html, encode_diff_html}};

}  // namespace

const FileFormat* format_of(std::string_view name) {
  for (const FileFormat& format : file_formats) {
    if (name.ends_with(format.ending)) return &format;
  }
  return nullptr;
}

}  // namespace wick::cli
