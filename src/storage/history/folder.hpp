// A folder of files named after windows. Any thread. Nothing here follows a symbolic link, opens a
// device or writes through a hard link. A listing holds at most a million names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace wick::history {

// "SEQUENCE_START_DURATION.window", in nanoseconds. The sequence gives the order of writing,
// whatever the clock did; the times let a reader skip a file unopened.
struct WindowName {
  uint64_t sequence = 0;
  WallTime start;
  Duration duration{};

  WallTime end() const { return start + duration; }
  std::string text() const;
  auto operator<=>(const WindowName&) const = default;
};

class Folder {
 public:
  // `parent` is the operator's choice and may be a link; `name` may not.
  [[nodiscard]] static Result<Folder> open(const std::string& parent, const std::string& name);

  // As open, after creating whatever is missing, and closing `parent` or else the folder to other
  // users.
  [[nodiscard]] static Result<Folder> create(const std::string& parent, const std::string& name);

  std::string path(std::string_view name) const { return path_ + "/" + std::string(name); }

  // In the order of writing. Files with other names are not ours, and are left out.
  [[nodiscard]] Result<std::vector<WindowName>> list() const;

  // Opens a regular file. `flags` may hold O_CREAT, which makes one for its owner alone.
  [[nodiscard]] Result<Fd> file(const std::string& name, int flags) const;
  [[nodiscard]] Result<std::string> read(const std::string& name, size_t limit) const;
  uint64_t size(const std::string& name) const;

  // After a crash the file is whole or absent. One writer at a time.
  [[nodiscard]] Result<> write(const std::string& name, std::string_view bytes) const;

  // Whether it is gone.
  bool remove(const std::string& name) const;
  void sync() const;

 private:
  std::string path_;
  Fd fd_;
};

}  // namespace wick::history
