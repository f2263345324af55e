#include "history/section.hpp"

#include <google/protobuf/message_lite.h>
#include <libdeflate.h>
#include <zstd.h>

namespace wick::history {

Failure damaged(std::string_view what) {
  return fail(ErrorKind::Invalid, "damaged: {}", what);
}

Failure oversized() {
  return fail(ErrorKind::Invalid, "a window is over the limit of {} bytes", max_file_bytes);
}

uint32_t checksum(std::string_view bytes) {
  return libdeflate_crc32(0, bytes.data(), bytes.size());
}

SectionPacker::SectionPacker(int level)
    : level_(level), context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

Result<std::string> SectionPacker::pack(const google::protobuf::MessageLite& message) {
  if (!context_) return system_failure(ENOMEM, "cannot start zstd");
  const std::string plain = message.SerializeAsString();
  if (plain.size() > max_file_bytes) return oversized();
  // Not a string, which would touch every page of the bound.
  const size_t bound = ZSTD_compressBound(plain.size());
  const auto packed = std::make_unique_for_overwrite<char[]>(bound);
  const size_t size =
      ZSTD_compressCCtx(context_.get(), packed.get(), bound, plain.data(), plain.size(), level_);
  if (ZSTD_isError(size)) return fail(ErrorKind::Failed, "zstd: {}", ZSTD_getErrorName(size));
  return std::string(packed.get(), size);
}

Result<> unpack(std::string_view section, google::protobuf::MessageLite& message) {
  // zstd's codes for an unknown size and for an error are above the limit too.
  const uint64_t size = ZSTD_getFrameContentSize(section.data(), section.size());
  if (size > max_file_bytes) return damaged("a section has no size, or too large a one");
  const auto plain = std::make_unique_for_overwrite<char[]>(size);
  if (ZSTD_decompress(plain.get(), size, section.data(), section.size()) != size ||
      !message.ParseFromArray(plain.get(), static_cast<int>(size))) {
    return damaged("a section cannot be decoded");
  }
  return {};
}

}  // namespace wick::history
