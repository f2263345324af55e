// Which line of a perf map is the newest to cover each address. It holds no text, so an entry
// costs 80 bytes however long its name is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace wick::runtime::perf_map {

class CodeIndex {
 public:
  struct Entry {
    uint64_t end = 0;
    uint64_t position = 0;  // of its line in the file
    uint64_t digest = 0;    // of that line
    uint64_t word = 0;      // from the NamePool, once the line has been read again
  };

  // Takes [start, entry.end) from any entries that held it.
  void add(uint64_t start, const Entry& entry);
  Entry* find(uint64_t address);

  void drop_older_half();
  void clear() { entries_.clear(); }
  size_t size() const { return entries_.size(); }

 private:
  std::map<uint64_t, Entry> entries_;
};

}  // namespace wick::runtime::perf_map
