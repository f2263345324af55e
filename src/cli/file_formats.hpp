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
  query::ReportOptions options;         // `top` is not used
  std::optional<query::Tables> tables;  // as in query::Selected
};

struct FileFormat {
  std::string_view ending;
  std::string (*encode)(const Export&) = nullptr;
  std::string (*encode_diff)(const query::Diff&) = nullptr;  // null if it cannot hold one
  // What it shows, given what was asked for. Null for a format that holds every stack.
  query::ReportOptions (*view)(query::ReportOptions) = nullptr;
};

// What an answer needs that is written to a file of that name, if it has a known ending. Nothing
// stands for every stack.
std::optional<query::ReportOptions> view_for(std::string_view name, query::ReportOptions asked);

// Null for an unknown ending.
const FileFormat* format_of(std::string_view name);

}  // namespace wick::cli
