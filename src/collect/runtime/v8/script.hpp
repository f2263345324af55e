// A script's name and where its lines start. The source is read once and not kept.
// Limits: lines are known in the first 64 Mi characters and the first 1 Mi lines.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/v8/heap.hpp"
#include "runtime/v8/positions.hpp"

namespace wick::runtime::v8 {

class Script {
 public:
  // A path, or a name such as node:fs. Nothing if it could not be read.
  static std::optional<std::string> read_file(const Heap& heap, Value script);

  // A source that cannot be read has no lines.
  Script(const Heap& heap, Value script, std::string file);

  const std::string& file() const { return file_; }
  bool has_lines() const { return characters_ > 0; }

  SourceLocation place_of(SourcePosition position) const;

  size_t bytes() const { return file_.size() + line_starts_.capacity() * sizeof(uint32_t); }

 private:
  std::string file_;
  int64_t first_line_;
  uint32_t characters_ = 0;
  std::vector<uint32_t> line_starts_;  // of all but the first
};

}  // namespace wick::runtime::v8
