// The headers of a 64-bit little-endian ELF file that any local user may have written.
// All reads are bounded preads, so a huge file costs nothing and a shrinking one cannot raise
// SIGBUS. Immutable once opened. Limits: 256 segments, 4,096 sections.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace wick::elf {

// An address as the file's own tables give it, before the loader adds a bias.
using Address = uint64_t;

// A position in the file. This is what the sampler reports, since it needs no knowledge of ELF.
enum class FileOffset : uint64_t {};

struct Segment {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t offset = 0;
  Address address = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
};

struct Section {
  std::string name;
  uint32_t type = 0;
  uint32_t link = 0;
  uint64_t flags = 0;
  Address address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Through the loadable segments; an executable one wins where two overlap.
std::optional<Address> address_of(std::span<const Segment> segments, FileOffset offset);
std::optional<FileOffset> offset_of(std::span<const Segment> segments, Address address);

class ElfFile {
 public:
  // Borrows `fd`, which must outlive the result. A file whose section headers are missing or
  // damaged still runs, so it opens, with no sections.
  [[nodiscard]] static Result<ElfFile> open(int fd);

  // Goes on with another descriptor of the same, unchanged file.
  void use(int fd) { fd_ = fd; }

  int fd() const { return fd_; }
  uint64_t size() const { return size_; }
  uint16_t machine() const { return machine_; }
  Address entry() const { return entry_; }
  std::span<const Segment> segments() const { return segments_; }
  std::span<const Section> sections() const { return sections_; }

  const Segment* segment(uint32_t type) const;
  const Section* section(std::string_view name) const;

  std::optional<Address> address_of(FileOffset at) const { return elf::address_of(segments_, at); }
  std::optional<FileOffset> offset_of(Address at) const { return elf::offset_of(segments_, at); }

  // Exactly `size` bytes, or nothing if they are not all there or `size` exceeds `limit`.
  std::optional<std::vector<uint8_t>> read(uint64_t offset, uint64_t size, uint64_t limit) const;

  // The GNU build id in lower-case hexadecimal, or empty.
  std::string build_id() const;

 private:
  ElfFile(int fd, uint64_t size) : fd_(fd), size_(size) {}

  template <typename T>
  std::vector<T> read_table(uint64_t offset, size_t count, size_t limit) const;
  void read_sections(uint64_t offset, size_t count, size_t names_index);

  int fd_;
  uint64_t size_;
  uint16_t machine_ = 0;
  Address entry_ = 0;
  std::vector<Segment> segments_;
  std::vector<Section> sections_;
};

}  // namespace wick::elf
