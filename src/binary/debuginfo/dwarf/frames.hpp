// The function, inlined calls and lines at an address. It lives for one request, and is quickest
// with addresses in order.
#pragma once

#include <vector>

#include "debuginfo/dwarf/lines.hpp"
#include "debuginfo/source_frame.hpp"

namespace wick::debuginfo::dwarf {

class FrameFinder {
 public:
  // Borrows both. `split` is a .dwo file or a package, or null.
  explicit FrameFinder(File& file, File* split = nullptr) : file_(file), split_(split) {}

  // Outermost first, and never empty. The first name is read only if `name_outermost`, and may be
  // missing even then.
  std::vector<SourceFrame> frames_at(uint64_t address, bool name_outermost);

  // The function that the call at the address names, if the compiler has recorded that.
  std::string callee_at(uint64_t address);

  // The path of the split unit that the last address needed and did not have, or empty.
  const std::string& missing_split() const { return missing_split_; }

 private:
  // The function at the address, and then the calls that are inlined there.
  std::vector<Entry> scopes_at(uint64_t address);
  void forget_entries();
  const std::string& name(const Entry& entry);
  uint32_t start_line(const Entry& entry);

  File& file_;
  File* split_;
  // For the unit that was last asked about.
  Unit* unit_ = nullptr;
  std::unique_ptr<Unit> split_unit_;
  std::string missing_split_;
  std::optional<LineTable> lines_;
  std::map<uint64_t, std::string> names_;
  std::map<uint64_t, uint32_t> start_lines_;
};

}  // namespace wick::debuginfo::dwarf
