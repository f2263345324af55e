// Finds the files that may hold a binary's debug information. Only a parser reads their headers,
// and it is the one to check a debug link's CRC. One thread. Remembers the headers of 1,024 files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "base/lru.hpp"
#include "debuginfo/links.hpp"
#include "sandbox/reader.hpp"

namespace wick::symbolize {

// What a file's headers say of it.
struct Headers {
  std::string build_id;
  std::optional<debuginfo::DebugLink> debug_link;
  std::optional<debuginfo::AltLink> alt_link;
  bool has_dwarf = false;
  std::vector<elf::Segment> loads;
};

class DebugFiles {
 public:
  // Gives the file with that build id, or an invalid descriptor.
  using LastResort = std::function<Fd(const std::string& build_id)>;

  // Either may be -1.
  struct Folders {
    int root;
    int debug;  // stands in for /usr/lib/debug in it
  };

  // Borrows `reader`.
  explicit DebugFiles(sandbox::Reader& reader) : reader_(reader) {}

  // Nothing if it is no ELF file, or cannot be read now.
  std::optional<Headers> headers_of(int handle);

  // At most 8 handles. `path` is the binary's beneath the root.
  std::vector<Fd> find(int binary, const std::string& path, Folders folders,
                       const LastResort& last_resort);

  // The package or the .dwo file that holds a split unit, whose skeleton gives `unit_path`.
  Fd find_split(const std::string& path, int root, const std::string& unit_path);

 private:
  class Search;
  struct Known {
    int64_t born_ns = 0;
    std::optional<Headers> headers;
  };

  sandbox::Reader& reader_;
  Lru<FileIdentity, Known, BytesHash> known_{1024};
};

}  // namespace wick::symbolize
