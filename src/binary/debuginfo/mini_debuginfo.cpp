#include "debuginfo/mini_debuginfo.hpp"

#include <lzma.h>
#include <sys/mman.h>

#include <array>
#include <memory>

#include "base/files.hpp"

namespace wick::debuginfo {
namespace {

constexpr uint64_t max_mini_bytes = 32 << 20;
constexpr uint64_t max_decoder_bytes = 80 << 20;

}  // namespace

Fd extract_mini_debuginfo(const elf::ElfFile& file) {
  const elf::Section* section = file.section(".gnu_debugdata");
  if (section == nullptr) return {};
  const auto input = file.read(section->offset, section->size, max_mini_bytes);
  Fd output(memfd_create("minidebuginfo", MFD_CLOEXEC));
  lzma_stream stream{};
  if (!input || !output || lzma_stream_decoder(&stream, max_decoder_bytes, 0) != LZMA_OK) return {};
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> owner(&stream, lzma_end);
  stream.next_in = input->data();
  stream.avail_in = input->size();
  std::array<char, 32768> block;
  for (lzma_ret status = LZMA_OK; status != LZMA_STREAM_END;) {
    stream.next_out = reinterpret_cast<uint8_t*>(block.data());
    stream.avail_out = block.size();
    status = lzma_code(&stream, LZMA_FINISH);
    if ((status != LZMA_OK && status != LZMA_STREAM_END) || stream.total_out > max_mini_bytes ||
        !write_all(output.get(), {block.data(), block.size() - stream.avail_out})) {
      return {};
    }
  }
  return output;
}

}  // namespace wick::debuginfo
