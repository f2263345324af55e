// The kinds of file that -o writes and the API downloads, by their endings. Any thread.
#pragma once

#include <string>
#include <string_view>

#include "query/diff.hpp"

namespace wick::cli {

// As many as the page asks a server for.
inline constexpr size_t page_nodes = 100'000;
inline constexpr size_t page_rows = 20'000;

struct Export {
  const Profile& profile;
  query::Metadata metadata;
  query::ReportOptions options;                // `top` is not used
  const std::optional<query::Digest>& digest;  // as in query::Selected
  // For a page with Frames::Language: the same stacks with all frames, if a digest has lost them.
  const query::Selected* all_frames = nullptr;
};

struct FileFormat {
  std::string_view ending;
  std::string (*encode)(const Export&) = nullptr;
  // Null if it cannot hold one. A page also takes the same comparison with all frames, if any.
  std::string (*encode_diff)(const query::Diff&, const query::Diff*) = nullptr;
  // What it shows, given what was asked for. Null for a format that holds every stack.
  query::ReportOptions (*view)(query::ReportOptions) = nullptr;
};

// What an answer needs that is written to a file of that name, if it has a known ending. Nothing
// stands for every stack.
std::optional<query::ReportOptions> view_for(std::string_view name, query::ReportOptions asked);

// What is read by people leaves an interpreter's frames out, unless it is told otherwise. An empty
// name stands for the terminal.
query::Frames usual_frames(std::string_view name);

inline bool is_page(std::string_view name) {
  return name.ends_with(".html");
}

// Null for an unknown ending.
const FileFormat* format_of(std::string_view name);

}  // namespace wick::cli
