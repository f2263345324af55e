#include "elf/elf_file.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "base/byte_reader.hpp"
#include "base/files.hpp"

namespace wick::elf {
namespace {

constexpr size_t max_segments = 256;
constexpr size_t max_sections = 4096;
constexpr size_t max_section_name = 64;
constexpr uint64_t max_section_names_bytes = 1 << 20;
constexpr uint64_t max_notes_bytes = 64 << 10;
constexpr size_t max_build_id_bytes = 64;

std::string build_id_in(std::span<const uint8_t> notes) {
  const auto padded = [](uint64_t size) { return (size + 3) & ~uint64_t{3}; };
  ByteReader reader(notes);
  while (!reader.at_end()) {
    const auto note = reader.read<Elf64_Nhdr>();
    const auto name = reader.bytes(padded(note.n_namesz));
    const auto value = reader.bytes(padded(note.n_descsz));
    if (!reader.ok() || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4) continue;
    if (std::memcmp(name.data(), "GNU", 4) != 0 || note.n_descsz > max_build_id_bytes) continue;
    std::string id;
    for (const uint8_t byte : value.first(note.n_descsz)) id += fmt::format("{:02x}", byte);
    return id;
  }
  return {};
}

}  // namespace

template <typename T>
std::vector<T> ElfFile::read_table(uint64_t offset, size_t count, size_t limit) const {
  const auto bytes = read(offset, count * sizeof(T), limit * sizeof(T));
  if (!bytes || bytes->empty()) return {};
  std::vector<T> table(count);
  std::memcpy(table.data(), bytes->data(), bytes->size());
  return table;
}

Result<ElfFile> ElfFile::open(int fd) {
  ElfFile file(fd, TRY(identify(fd)).size);
  const auto headers = file.read_table<Elf64_Ehdr>(0, 1, 1);
  if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0) {
    return fail(ErrorKind::Invalid, "not an ELF file");
  }
  const Elf64_Ehdr& header = headers[0];
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return fail(ErrorKind::Invalid, "not a 64-bit little-endian ELF file");
  }
  file.machine_ = header.e_machine;
  file.entry_ = header.e_entry;
  for (const auto& entry :
       file.read_table<Elf64_Phdr>(header.e_phoff, header.e_phnum, max_segments)) {
    file.segments_.push_back({entry.p_type, entry.p_flags, entry.p_offset, entry.p_vaddr,
                              entry.p_filesz, entry.p_memsz, entry.p_align});
  }
  file.read_sections(header.e_shoff, header.e_shnum, header.e_shstrndx);
  return file;
}

void ElfFile::read_sections(uint64_t offset, size_t count, size_t names_index) {
  const auto table = read_table<Elf64_Shdr>(offset, count, max_sections);
  if (names_index >= table.size()) return;
  const auto names =
      read(table[names_index].sh_offset, table[names_index].sh_size, max_section_names_bytes);
  if (!names) return;
  for (const auto& entry : table) {
    ByteReader name(*names);
    name.skip(entry.sh_name);
    sections_.push_back({std::string(name.c_string().substr(0, max_section_name)), entry.sh_type,
                         entry.sh_link, entry.sh_flags, entry.sh_addr, entry.sh_offset,
                         entry.sh_size});
  }
}

const Segment* ElfFile::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Segment::type);
  return found == segments_.end() ? nullptr : &*found;
}

const Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

std::optional<Address> address_of(std::span<const Segment> segments, FileOffset offset) {
  std::optional<Address> address;
  for (const Segment& load : segments) {
    const uint64_t inside = static_cast<uint64_t>(offset) - load.offset;
    if (load.type != PT_LOAD || inside >= load.file_size) continue;
    address = load.address + inside;
    if ((load.flags & PF_X) != 0) break;
  }
  return address;
}

std::optional<FileOffset> offset_of(std::span<const Segment> segments, Address address) {
  std::optional<FileOffset> offset;
  for (const Segment& load : segments) {
    const uint64_t inside = address - load.address;
    if (load.type != PT_LOAD || inside >= load.file_size) continue;
    offset = FileOffset{load.offset + inside};
    if ((load.flags & PF_X) != 0) break;
  }
  return offset;
}

std::optional<std::vector<uint8_t>> ElfFile::read(uint64_t offset, uint64_t size,
                                                  uint64_t limit) const {
  if (size > limit || offset > size_ || size > size_ - offset) return std::nullopt;
  std::vector<uint8_t> bytes(size);
  if (read_at(fd_, offset, bytes) != size) return std::nullopt;
  return bytes;
}

std::string ElfFile::build_id() const {
  const auto id_at = [this](uint64_t offset, uint64_t size) {
    const auto notes = read(offset, size, max_notes_bytes);
    return notes ? build_id_in(*notes) : std::string();
  };
  // A separate debug file keeps the section, but its segments may describe the original.
  if (const Section* notes = section(".note.gnu.build-id")) {
    if (auto id = id_at(notes->offset, notes->size); !id.empty()) return id;
  }
  for (const Segment& notes : segments_) {
    if (notes.type != PT_NOTE) continue;
    if (auto id = id_at(notes.offset, notes.file_size); !id.empty()) return id;
  }
  return {};
}

}  // namespace wick::elf
