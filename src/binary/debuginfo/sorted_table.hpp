// Records in the scratch file, sorted by their `key`. Memory holds one key for each 2 KiB, so a
// search reads one block.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "base/files.hpp"
#include "debuginfo/scratch.hpp"

namespace wick::debuginfo {

template <typename Record>
class SortedTable {
 public:
  SortedTable() = default;
  SortedTable(Scratch& scratch, std::span<const Record> sorted)
      : fd_(scratch.fd()), offset_(scratch.size()), size_(sorted.size()) {
    scratch.append(std::as_bytes(sorted));
    first_keys_.reserve(size_ / block_size + 1);
    for (size_t at = 0; at < size_; at += block_size) first_keys_.push_back(sorted[at].key);
  }

  // Remembers the block that it read last.
  class Reader {
   public:
    explicit Reader(const SortedTable& table) : table_(table) {}

    // How many records have a key of at most `key`.
    size_t count_up_to(uint64_t key) {
      const auto& keys = table_.first_keys_;
      const size_t blocks = std::ranges::upper_bound(keys, key) - keys.begin();
      if (blocks == 0) return 0;
      const auto block = load(blocks - 1);
      return (blocks - 1) * block_size +
             (std::ranges::upper_bound(block, key, {}, &Record::key) - block.begin());
    }

    size_t size() const { return table_.size_; }
    Record at(size_t index) { return load(index / block_size)[index % block_size]; }

   private:
    std::span<const Record> load(size_t block) {
      const size_t first = block * block_size;
      const std::span records(records_.data(), std::min(block_size, table_.size_ - first));
      if (std::exchange(loaded_, block) == block) return records;
      const std::span bytes(reinterpret_cast<uint8_t*>(records.data()), records.size_bytes());
      const size_t got = read_at(table_.fd_, table_.offset_ + first * sizeof(Record), bytes);
      std::ranges::fill(bytes.subspan(got), 0);
      return records;
    }

    const SortedTable& table_;
    size_t loaded_ = SIZE_MAX;
    std::array<Record, 2048 / sizeof(Record)> records_;
  };

 private:
  static constexpr size_t block_size = 2048 / sizeof(Record);

  int fd_ = -1;
  uint64_t offset_ = 0;
  size_t size_ = 0;
  std::vector<uint64_t> first_keys_;
};

// For records that cover the addresses [key, end). Of two that start together, the first stays.
template <typename Record>
SortedTable<Record> make_range_table(Scratch& scratch, std::vector<Record> ranges) {
  std::ranges::stable_sort(ranges, {}, &Record::key);
  ranges.erase(std::ranges::unique(ranges, {}, &Record::key).begin(), ranges.end());
  return {scratch, ranges};
}

template <typename Record>
std::optional<Record> find_range(const SortedTable<Record>& table, uint64_t address) {
  constexpr int max_overlapping = 16;
  typename SortedTable<Record>::Reader reader(table);
  size_t after = reader.count_up_to(address);
  for (int step = 0; step < max_overlapping && after > 0; ++step) {
    if (const Record record = reader.at(--after); address < record.end) return record;
  }
  return std::nullopt;
}

}  // namespace wick::debuginfo
