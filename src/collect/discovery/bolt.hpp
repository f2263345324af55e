// Reads a bbolt database, as containerd keeps one, while its owner writes to it. It takes no lock.
// One thread. Reads at most 64 MiB, and what is missing, damaged or past that is empty.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::discovery {

class BoltFile {
 public:
  class Bucket {
   public:
    Bucket below(std::string_view key) const;
    std::string value(std::string_view key) const;
    std::vector<std::string> keys() const;

   private:
    friend BoltFile;
    Bucket(BoltFile& file, std::string top) : file_(&file), top_(std::move(top)) {}

    BoltFile* file_;
    std::string top_;  // the root page of its tree
  };

  explicit BoltFile(int fd);

  Bucket root() { return {*this, page(opened_.root)}; }

  // If not, the pages that were read may have been given other contents meanwhile.
  bool is_unchanged() const { return last_commit().id == opened_.id; }

 private:
  struct Commit {
    uint64_t id = 0;
    uint64_t root = 0;
    uint32_t page_bytes = 0;
  };

  Commit last_commit() const;
  std::string page(uint64_t number);

  int fd_;
  Commit opened_;
  uint64_t bytes_left_ = 64 << 20;
};

}  // namespace wick::discovery
