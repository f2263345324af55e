// Reads a history file: one window, or a block of many. Any thread. It holds the index, and reads a
// part when asked. docs/internals/history-format.md has the layout.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/fd.hpp"
#include "history/folder.hpp"
#include "history/part.hpp"

namespace wick::history {

constexpr uint32_t format_version = 2;

// The first 12 bytes are the same in every format.
struct FileHeader {
  std::array<char, 8> magic = {'W', 'I', 'C', 'K', 'H', 'I', 'S', 'T'};
  uint32_t version = format_version;
  uint32_t checksum = 0;  // of the index; in format 1, of all that follows
  uint32_t index_size = 0;
};
static_assert(sizeof(FileHeader) == 20);

enum class Samples : uint8_t { Skip, Read };

class HistoryFile {
 public:
  // Damage is an Invalid error. A newer format is a Rejected one: the file may well be sound.
  [[nodiscard]] static Result<HistoryFile> open(const FileName& name, Fd fd);
  [[nodiscard]] static Result<HistoryFile> parse(const FileName& name, std::string bytes);

  const FileName& name() const { return name_; }
  const Index& index() const { return index_; }
  size_t size() const { return size_; }

  [[nodiscard]] Result<Part> part(uint32_t number, Samples samples) const;

  // Gives up all of the index but its parts, which can still be read.
  Index take_windows() { return std::exchange(index_, {.parts = index_.parts}); }

 private:
  Result<> read_index();
  Result<std::string> read(uint64_t offset, uint64_t size) const;
  Result<std::string> read_checked(const Section& section) const;

  FileName name_;
  Fd fd_;
  std::string bytes_;  // where there is no descriptor
  uint64_t size_ = 0;
  uint32_t version_ = 0;
  Index index_;
};

[[nodiscard]] Result<HistoryFile> open_history_file(const Folder& folder, const FileName& name);

// One window of a file, for whoever sends it.
class StoredWindow {
 public:
  // `sequence` must be one of the file's.
  StoredWindow(std::shared_ptr<const HistoryFile> file, uint64_t sequence);

  // Each profile without its samples.
  std::vector<Profile> headings() const;
  // The same window always gives the same samples in the same order, in whichever file it is.
  [[nodiscard]] Result<Profile> profile(size_t position) const;

  // Its share of the file.
  size_t bytes() const { return file_->size() / file_->name().windows; }

 private:
  std::shared_ptr<const HistoryFile> file_;
  const WindowEntry* window_;
};

}  // namespace wick::history
