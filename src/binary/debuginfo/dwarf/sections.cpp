#include "debuginfo/dwarf/sections.hpp"

#include <elf.h>
#include <endian.h>
#include <libdeflate.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "base/files.hpp"
#include "debuginfo/links.hpp"

namespace wick::debuginfo::dwarf {
namespace {

constexpr uint64_t max_inflated_bytes = 128 << 20;
constexpr uint64_t max_inflated_at_once = 8 << 20;
constexpr size_t inflate_block_bytes = 32 << 10;
constexpr int max_zstd_window_log = 24;
constexpr uint32_t stored = 0;
constexpr uint32_t compressed_with_zstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
constexpr std::array<const char*, section_count> section_names = {
    "info", "abbrev",      "line",   "line_str", "str",
    "addr", "str_offsets", "ranges", "rnglists", "cu_index"};

struct Packed {
  Extent bytes;
  uint32_t method = stored;
  uint64_t inflated_size = 0;
};

Packed describe(const elf::ElfFile& file, std::string_view name) {
  const elf::Section* section = dwarf_section(file, name);
  if (section == nullptr && is_split(file))
    section = dwarf_section(file, std::string(name) + ".dwo");
  if (section == nullptr || section->offset > file.size() ||
      section->size > file.size() - section->offset) {
    return {};
  }
  Packed packed{{file.fd(), section->offset, section->size}};
  Cursor header(packed.bytes);
  if (section->name.starts_with(".z")) {
    header.skip(4);  // "ZLIB"
    packed.method = ELFCOMPRESS_ZLIB;
    packed.inflated_size = be64toh(header.number(8));
  } else if ((section->flags & SHF_COMPRESSED) != 0) {
    packed.method = static_cast<uint32_t>(header.number(8));
    packed.inflated_size = header.number(8);
    header.skip(8);
  }
  packed.bytes.offset += header.position();
  packed.bytes.size -= header.position();
  return packed;
}

// `step(input, output)` consumes from the front of `input`, and returns how much it wrote or
// nothing on an error.
template <typename Step>
bool pump(const Packed& packed, Scratch& scratch, Step step) {
  std::vector<uint8_t> read(inflate_block_bytes);
  std::vector<uint8_t> output(4 * inflate_block_bytes);
  std::span<uint8_t> input;
  uint64_t taken = 0;
  for (uint64_t left = packed.inflated_size; left > 0;) {
    if (input.empty()) {
      input = std::span(read).first(std::min<uint64_t>(read.size(), packed.bytes.size - taken));
      input = input.first(read_at(packed.bytes.fd, packed.bytes.offset + taken, input));
      taken += input.size();
    }
    const size_t offered = input.size();
    const std::optional<size_t> written = step(input, std::span(output));
    if (!written || *written > left || (*written == 0 && input.size() == offered)) return false;
    scratch.append(std::as_bytes(std::span(output).first(*written)));
    left -= *written;
  }
  return true;
}

// Three times as fast as zlib, but it needs the whole section in memory. False if there is no room.
bool inflate_at_once(const Packed& packed, Scratch& scratch) {
  if (std::max(packed.bytes.size, packed.inflated_size) > max_inflated_at_once) return false;
  const std::unique_ptr<uint8_t[]> memory(new (std::nothrow)
                                              uint8_t[packed.bytes.size + packed.inflated_size]);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!memory || !inflater) return false;
  const std::span input(memory.get(), packed.bytes.size);
  const std::span output(memory.get() + input.size(), packed.inflated_size);
  const size_t size = read_at(packed.bytes.fd, packed.bytes.offset, input);
  if (libdeflate_zlib_decompress(inflater.get(), input.data(), size, output.data(), output.size(),
                                 nullptr) != LIBDEFLATE_SUCCESS) {
    return false;
  }
  scratch.append(std::as_bytes(output));
  return true;
}

bool inflate_zlib(const Packed& packed, Scratch& scratch) {
  if (inflate_at_once(packed, scratch)) return true;
  z_stream stream{};
  if (inflateInit(&stream) != Z_OK) return false;
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  return pump(packed, scratch, [&](auto& input, auto output) -> std::optional<size_t> {
    stream.next_in = input.data();
    stream.avail_in = static_cast<uInt>(input.size());
    stream.next_out = output.data();
    stream.avail_out = static_cast<uInt>(output.size());
    const int code = inflate(&stream, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END) return std::nullopt;
    input = input.last(stream.avail_in);
    return output.size() - stream.avail_out;
  });
}

bool inflate_zstd(const Packed& packed, Scratch& scratch) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) return false;
  ZSTD_DCtx_setParameter(context.get(), ZSTD_d_windowLogMax, max_zstd_window_log);
  return pump(packed, scratch, [&](auto& input, auto output) -> std::optional<size_t> {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    if (ZSTD_isError(ZSTD_decompressStream(context.get(), &out, &in)) != 0) return std::nullopt;
    input = input.subspan(in.pos);
    return out.pos;
  });
}

}  // namespace

Sections::Sections(const elf::ElfFile& file, Scratch& scratch) {
  std::array<Packed, section_count> parts;
  uint64_t room = std::min(max_inflated_bytes, scratch.limit() / 2);
  for (size_t index = 0; index < section_count; ++index) {
    parts[index] = describe(file, section_names[index]);
    if (parts[index].inflated_size > room) return;
    room -= parts[index].inflated_size;
  }
  for (size_t index = 0; index < section_count; ++index) {
    const Packed& part = parts[index];
    if (part.method == stored) {
      extents_[index] = {-1, part.bytes.offset, part.bytes.size};
      continue;
    }
    extents_[index] = {scratch.fd(), scratch.size(), part.inflated_size};
    if (part.method == ELFCOMPRESS_ZLIB && inflate_zlib(part, scratch)) continue;
    if (part.method == compressed_with_zstd && inflate_zstd(part, scratch)) continue;
    extents_ = {};
    return;
  }
}

std::array<Cursor, section_count> Sections::cursors(int fd) const {
  std::array<Cursor, section_count> cursors;
  std::ranges::transform(extents_, cursors.begin(), [fd](Extent extent) {
    if (extent.fd < 0) extent.fd = fd;
    return Cursor(extent);
  });
  return cursors;
}

}  // namespace wick::debuginfo::dwarf
