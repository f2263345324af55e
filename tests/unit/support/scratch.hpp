// A temporary directory that a test fills, and commands that it runs there.
#pragma once

#include <string>
#include <string_view>

namespace wick::test {

class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Writes a file, with its parent directories, and returns its path.
  std::string write(std::string_view name, std::string_view contents) const;

  // Runs a shell command in the directory and returns its output. Throws if it fails.
  std::string run(const std::string& command) const;

 private:
  std::string path_;
};

}  // namespace wick::test
