// The function, inlined calls and lines at an address. It lives for one request, and is quickest
// with addresses in order.
#pragma once

#include <vector>

#include "debuginfo/dwarf/lines.hpp"
#include "debuginfo/source_frame.hpp"

namespace wick::debuginfo::dwarf {

class FrameFinder {
 public:
  explicit FrameFinder(File& file) : file_(file) {}

  // Outermost first, and never empty. The first name is read only if `name_outermost`, and may be
  // missing even then.
  std::vector<SourceFrame> frames_at(uint64_t address, bool name_outermost);

 private:
  const std::string& name(const Entry& entry);
  uint32_t start_line(const Entry& entry);

  File& file_;
  // For the unit that was last asked about.
  Unit* unit_ = nullptr;
  std::optional<LineTable> lines_;
  std::map<uint64_t, std::string> names_;
  std::map<uint64_t, uint32_t> start_lines_;
};

}  // namespace wick::debuginfo::dwarf
