// A folder of files named after windows. Any thread. Nothing here follows a symbolic link, opens a
// device or writes through a hard link. A listing holds at most a million names.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "history/file_name.hpp"

namespace wick::history {

class Folder {
 public:
  static constexpr const char* block_draft = "unfinished-block";

  // `parent` is the operator's choice and may be a link; `name` may not.
  [[nodiscard]] static Result<Folder> open(const std::string& parent, const std::string& name);

  // As open, after creating whatever is missing, and closing `parent` or else the folder to other
  // users.
  [[nodiscard]] static Result<Folder> create(const std::string& parent, const std::string& name);

  std::string path(std::string_view name) const { return path_ + "/" + std::string(name); }

  // In the order of writing. Files with other names are not ours, and are left out.
  [[nodiscard]] Result<std::vector<FileName>> list() const;
  // As list, but it misses no window even if a block replaces its file meanwhile.
  [[nodiscard]] Result<std::vector<FileName>> list_while_written() const;

  // Opens a regular file. `flags` may hold O_CREAT, which makes one for its owner alone.
  [[nodiscard]] Result<Fd> file(const std::string& name, int flags) const;
  [[nodiscard]] Result<std::string> read(const std::string& name, size_t limit) const;
  uint64_t size(const std::string& name) const;

  // After a crash the file is whole or absent. It is filled under the name `draft`, which is for
  // one writer at a time.
  [[nodiscard]] Result<> write(const std::string& name, const char* draft,
                               const std::function<Result<>(int fd)>& fill) const;
  [[nodiscard]] Result<> write(const std::string& name, std::string_view bytes) const;

  // Whether it is gone.
  bool remove(const std::string& name) const;
  void sync() const;

 private:
  std::string path_;
  Fd fd_;
};

}  // namespace wick::history
