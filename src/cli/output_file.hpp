// The file of -o: checked before the work starts, and written whole or not at all. One thread.
#pragma once

#include <string>

#include "base/result.hpp"
#include "query/analysis.hpp"
#include "wick/profile.hpp"

namespace wick::cli {

class OutputFile {
 public:
  // For help and errors.
  static constexpr std::string_view endings = ".pb.gz, .pprof, .folded or .csv";

  // Checks the ending, and that the file can be written. Leaves nothing behind.
  [[nodiscard]] static Result<OutputFile> prepare(const std::string& path);

  // On failure an existing file keeps its contents. `detail` sets the rows of a CSV.
  [[nodiscard]] Result<> write(const Profile& profile,
                               query::Detail detail = query::Detail::Functions) const;

  // What a file of that name would hold. The name has one of the endings.
  static std::string encode(std::string_view name, const Profile& profile, query::Detail detail);

  const std::string& path() const { return path_; }

 private:
  using Encode = std::string (*)(const Profile&, query::Detail);

  OutputFile(std::string path, Encode encoder) : path_(std::move(path)), encode_(encoder) {}

  std::string path_;
  Encode encode_;
};

}  // namespace wick::cli
