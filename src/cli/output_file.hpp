// The file of -o: checked before the work starts, and written whole or not at all. One thread.
#pragma once

#include <string>

#include "base/result.hpp"
#include "cli/file_formats.hpp"

namespace wick::cli {

class OutputFile {
 public:
  // For help and errors.
  static constexpr std::string_view endings = ".pb.gz, .pprof, .folded, .csv, .html or .svg";
  static constexpr std::string_view diff_endings = ".html or .svg";

  // Each checks the ending, and that the file can be written. Leaves nothing behind.
  [[nodiscard]] static Result<OutputFile> prepare(const std::string& path);
  [[nodiscard]] static Result<OutputFile> prepare_for_diff(const std::string& path);

  // On failure an existing file keeps its contents.
  [[nodiscard]] Result<> write(const Export& content) const;
  [[nodiscard]] Result<> write(const query::Diff& diff, const query::Diff* all_frames) const;

  const std::string& path() const { return path_; }

 private:
  OutputFile(std::string path, const FileFormat& format)
      : path_(std::move(path)), format_(&format) {}

  [[nodiscard]] Result<> store(std::string_view bytes) const;

  std::string path_;
  const FileFormat* format_;
};

}  // namespace wick::cli
