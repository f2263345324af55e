#include "debuginfo/dwarf_image.hpp"

#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <cstring>

#include "base/byte_reader.hpp"
#include "debuginfo/links.hpp"

namespace wick::debuginfo {
namespace {

constexpr uint64_t max_inflated_bytes = 64 << 20;
constexpr uint64_t max_image_bytes = uint64_t{16} << 30;
constexpr uint32_t stored = 0;
constexpr uint32_t compressed_with_zstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
constexpr std::array wanted_sections = {"info", "abbrev",      "line",   "line_str", "str",
                                        "addr", "str_offsets", "ranges", "rnglists", "types"};

uint64_t within_page(uint64_t offset) {
  return offset % static_cast<uint64_t>(getpagesize());
}

uint64_t whole_pages(uint64_t size) {
  return size + within_page(0 - size);
}

bool inflate_into(uint32_t method, std::span<const uint8_t> input, std::span<uint8_t> output) {
  if (method == compressed_with_zstd) {
    return ZSTD_decompress(output.data(), output.size(), input.data(), input.size()) ==
           output.size();
  }
  uLongf size = output.size();
  return method == ELFCOMPRESS_ZLIB &&
         uncompress(output.data(), &size, input.data(), input.size()) == Z_OK &&
         size == output.size();
}

}  // namespace

struct DwarfImage::Part {
  std::string_view name;
  uint32_t method = stored;
  uint64_t file_offset = 0;
  uint64_t file_size = 0;
  uint64_t size = 0;
  uint64_t image_offset = 0;
};

std::optional<DwarfImage::Part> DwarfImage::describe(const elf::ElfFile& file,
                                                     std::string_view name) {
  const elf::Section* section = dwarf_section(file, name);
  if (section == nullptr || section->offset > file.size() ||
      section->size > file.size() - section->offset) {
    return std::nullopt;
  }
  Part part{name, stored, section->offset, section->size, section->size};
  const bool gnu_style = section->name.starts_with(".z");
  if (!gnu_style && (section->flags & SHF_COMPRESSED) == 0) return part;

  // The GNU header is "ZLIB" and a big-endian size.
  const uint64_t header_size = gnu_style ? 12 : sizeof(Elf64_Chdr);
  const auto bytes = file.read(section->offset, header_size, section->size);
  if (!bytes) return std::nullopt;
  ByteReader header(*bytes);
  if (gnu_style) {
    header.skip(4);
    part.method = ELFCOMPRESS_ZLIB;
    part.size = be64toh(header.read<uint64_t>());
  } else {
    const auto fields = header.read<Elf64_Chdr>();
    part.method = fields.ch_type;
    part.size = fields.ch_size;
  }
  part.file_offset += header_size;
  part.file_size -= header_size;
  return part.method == stored ? std::nullopt : std::optional(part);
}

std::unique_ptr<DwarfImage> DwarfImage::open(const elf::ElfFile& file) {
  std::vector<Part> parts;
  uint64_t size = whole_pages(1);  // the headers
  uint64_t inflated = 0;
  for (const char* name : wanted_sections) {
    auto part = describe(file, name);
    if (!part) continue;
    if (part->size > max_image_bytes) return nullptr;
    if (part->method != stored) inflated += part->size;
    part->image_offset = size + (part->method == stored ? within_page(part->file_offset) : 0);
    size = whole_pages(part->image_offset + part->size);
    parts.push_back(*part);
  }
  if (size > max_image_bytes || inflated > max_inflated_bytes) return nullptr;

  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::unique_ptr<DwarfImage> image(new DwarfImage);
  image->memory_ = {static_cast<uint8_t*>(memory), size};
  for (const Part& part : parts) {
    if (!image->place(file, part)) return nullptr;
  }
  if (mprotect(memory, 1, PROT_READ | PROT_WRITE) != 0) return nullptr;
  image->write_headers(parts);
  elf_version(EV_CURRENT);
  image->elf_ = elf_memory(static_cast<char*>(memory), size);
  if (image->elf_ != nullptr) image->dwarf_ = dwarf_begin_elf(image->elf_, DWARF_C_READ, nullptr);
  if (image->dwarf_ == nullptr) return nullptr;
  // The default handler calls exit(), which would run the handlers of the program we forked from.
  dwarf_new_oom_handler(image->dwarf_, +[]() __attribute__((noreturn)) { _exit(1); });
  return image;
}

bool DwarfImage::place(const elf::ElfFile& file, const Part& part) {
  const uint64_t lead = within_page(part.image_offset);
  const auto pages = memory_.subspan(part.image_offset - lead, part.size + lead);
  if (part.method == stored) {
    mapped_.push_back(pages);
    return mmap(pages.data(), pages.size(), PROT_READ, MAP_PRIVATE | MAP_FIXED, file.fd(),
                static_cast<off_t>(part.file_offset - lead)) != MAP_FAILED;
  }
  inflated_ = true;
  const auto input = file.read(part.file_offset, part.file_size, max_inflated_bytes);
  return input && mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) == 0 &&
         inflate_into(part.method, *input, pages);
}

void DwarfImage::write_headers(std::span<const Part> parts) {
  std::vector<Elf64_Shdr> sections(2);
  std::string names(1, '\0');
  const auto add = [&](std::string_view name, uint64_t offset, uint64_t size) {
    sections.push_back({.sh_name = static_cast<uint32_t>(names.size()),
                        .sh_type = SHT_PROGBITS,
                        .sh_offset = offset,
                        .sh_size = size});
    names.append(".debug_").append(name).push_back('\0');
  };
  for (const Part& part : parts) add(part.name, part.image_offset, part.size);
  // libdw refuses a file of strings alone, which dwz writes when no entries are shared.
  add("frame", 0, 1);

  const size_t table_size = sections.size() * sizeof(Elf64_Shdr);
  sections[1] = {
      .sh_type = SHT_STRTAB, .sh_offset = sizeof(Elf64_Ehdr) + table_size, .sh_size = names.size()};
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_version = EV_CURRENT,
      .e_shoff = sizeof header,
      .e_ehsize = sizeof header,
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(sections.size()),
      .e_shstrndx = 1};
  std::memcpy(memory_.data(), &header, sizeof header);
  std::memcpy(&memory_[header.e_shoff], sections.data(), table_size);
  std::ranges::copy(names, &memory_[sections[1].sh_offset]);
}

void DwarfImage::drop_pages() const {
  for (const auto pages : mapped_) madvise(pages.data(), pages.size(), MADV_DONTNEED);
}

DwarfImage::~DwarfImage() {
  dwarf_end(dwarf_);
  elf_end(elf_);
  munmap(memory_.data(), memory_.size());
}

}  // namespace wick::debuginfo
