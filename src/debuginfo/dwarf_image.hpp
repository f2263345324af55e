// Opens DWARF through an ELF image of our own that holds only the sections needed for names.
// libdw then inflates nothing that is not wanted, reads zstd, and learns no path to open.
// A file that shrinks raises SIGBUS, so this belongs in the worker process.
// Limits: 64 MiB inflated, 16 GiB mapped.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <span>
#include <vector>

#include "elf/elf_file.hpp"

namespace wick::debuginfo {

class DwarfImage {
 public:
  // Null if the DWARF is missing, unreadable or over a limit.
  static std::unique_ptr<DwarfImage> open(const elf::ElfFile& file);

  DwarfImage(const DwarfImage&) = delete;
  DwarfImage& operator=(const DwarfImage&) = delete;
  ~DwarfImage();

  Dwarf* dwarf() const { return dwarf_; }

  // Whether a section was compressed, which makes opening the file again costly.
  bool inflated() const { return inflated_; }

  // Takes the file's pages out of our resident set. They come back when touched.
  void drop_pages() const;

 private:
  struct Part;

  DwarfImage() = default;
  static std::optional<Part> describe(const elf::ElfFile& file, std::string_view name);
  bool place(const elf::ElfFile& file, const Part& part);
  void write_headers(std::span<const Part> parts);

  std::span<uint8_t> memory_;
  std::vector<std::span<uint8_t>> mapped_;
  bool inflated_ = false;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace wick::debuginfo
