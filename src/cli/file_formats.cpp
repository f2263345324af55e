#include "cli/file_formats.hpp"

#include <array>

#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "query/file_source.hpp"
#include "query/functions/subject.hpp"
#include "render/csv.hpp"
#include "render/json.hpp"
#include "render/svg.hpp"
#include "serve/page.hpp"

namespace wick::cli {
namespace {

std::string encode_stacks(const Export& content, const auto& write) {
  const int64_t scale = content.metadata.scale;
  if (content.options.frames == query::Frames::All)
    return scale == 1 ? write(content.profile)
                      : write(query::in_whole_units(content.profile, scale));
  return write(
      query::in_whole_units(query::with_chosen_frames(content.profile, content.options), scale));
}

std::string encode_pprof(const Export& content) {
  Labels more;
  if (const Duration ran = content.metadata.ran;
      ran > Duration() && ran != content.profile.duration)
    more.emplace(query::load_time_label, std::to_string(ran.count()));
  return formats::gzip(
      encode_stacks(content, [&](const Profile& all) { return formats::write_pprof(all, more); }));
}

std::string encode_folded(const Export& content) {
  return encode_stacks(content, [](const Profile& all) { return formats::write_folded(all); });
}

std::string encode_csv(const Export& content) {
  query::ReportOptions options = content.options;
  options.top = SIZE_MAX;
  options.max_nodes = 1;
  const Profile& profile = content.profile;
  return render::csv_table(
      query::make_report(profile, content.metadata, options, content.digest).top, profile.total(),
      profile.value_type.unit, content.metadata.scale);
}

std::string encode_svg(const Export& content) {
  return render::svg_report(
      query::make_report(content.profile, content.metadata, content.options, content.digest));
}

query::ReportOptions as_asked(query::ReportOptions asked) {
  return asked;
}

// The page shows lines under their functions, so it has no use for a graph by line.
query::ReportOptions page_view(query::ReportOptions asked) {
  asked.top = page_rows;
  asked.detail = query::Detail::Functions;
  asked.locations = true;
  return asked;
}

std::string encode_html(const Export& content) {
  query::ReportOptions options = page_view(content.options);
  const query::Report report =
      query::make_report(content.profile, content.metadata, options, content.digest);
  if (options.frames != query::Frames::Language || !report.has_interpreter)
    return serve::page_with_answer(render::json_report(report));
  options.frames = query::Frames::All;
  const query::Selected* again = content.all_frames;
  const query::Report all =
      again != nullptr ? query::make_report(again->profile, again->metadata, options, again->digest)
                       : query::make_report(content.profile, content.metadata, options);
  return serve::page_with_answer(render::json_report(report, &all));
}

std::string encode_diff_html(const query::Diff& diff, const query::Diff* all_frames) {
  return serve::page_with_answer(render::json_diff(diff, page_rows, all_frames));
}

std::string encode_diff_svg(const query::Diff& diff, const query::Diff* /*all_frames*/) {
  return render::svg_diff(diff);
}

constexpr std::array file_formats = {FileFormat{".pb.gz", encode_pprof},
                                     FileFormat{".pprof", encode_pprof},
                                     FileFormat{".folded", encode_folded},
                                     FileFormat{".csv", encode_csv, nullptr, as_asked},
                                     FileFormat{".svg", encode_svg, encode_diff_svg, as_asked},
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

query::Frames usual_frames(std::string_view name) {
  return name.empty() || is_page(name) ? query::Frames::Language : query::Frames::All;
}

const FileFormat* format_of(std::string_view name) {
  for (const FileFormat& format : file_formats) {
    if (name.ends_with(format.ending)) return &format;
  }
  return nullptr;
}

}  // namespace wick::cli
