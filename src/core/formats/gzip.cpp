#include "formats/gzip.hpp"

#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

namespace wick::formats {
namespace {

constexpr int gzip_window_bits = 16 + MAX_WBITS;

using StreamOwner = std::unique_ptr<z_stream, int (*)(z_stream*)>;

// One call of inflate: consumes some of `input` and appends to `output`.
int pump(z_stream& stream, std::string_view& input, std::string& output) {
  std::array<char, 65536> block;
  const size_t offered = std::min<size_t>(input.size(), 1 << 30);  // zlib counts in 32 bits
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(offered);
  stream.next_out = reinterpret_cast<Bytef*>(block.data());
  stream.avail_out = block.size();
  const int status = inflate(&stream, Z_NO_FLUSH);
  input.remove_prefix(offered - stream.avail_in);
  output.append(block.data(), block.size() - stream.avail_out);
  return status;
}

// Returns the size of the contents. They are left in `contents` only if they fit in `keep` bytes.
Result<size_t> unpack(std::string_view bytes, size_t limit, size_t keep, std::string& contents) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  const StreamOwner owner(&stream, inflateEnd);
  size_t dropped = 0;
  while (true) {
    const int status = pump(stream, bytes, contents);
    if (dropped + contents.size() > keep) {
      dropped += contents.size();
      contents.clear();
    }
    const size_t size = dropped + contents.size();
    if (size > limit) {
      return fail(ErrorKind::Invalid, "unpacks to more than the limit of {} bytes", limit);
    }
    if (status == Z_STREAM_END) {
      // Tape and block devices pad with zeros.
      if (bytes.find_first_not_of('\0') == std::string_view::npos) return size;
      inflateReset(&stream);
    } else if (status == Z_BUF_ERROR) {
      return fail(ErrorKind::Invalid, "the gzip data is cut short");
    } else if (status != Z_OK) {
      return fail(ErrorKind::Invalid, "the gzip data is damaged: {}",
                  stream.msg != nullptr ? stream.msg : zError(status));
    }
  }
}

}  // namespace

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

// The agent does this for every profile, and zlib takes several times as long.
std::string gzip(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string packed(libdeflate_gzip_compress_bound(compressor.get(), bytes.size()), '\0');
  packed.resize(libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(),
                                         packed.data(), packed.size()));
  return packed;
}

Result<std::string> gunzip(std::string_view bytes, size_t limit) {
  // Large contents are measured first, so that a bomb costs little memory.
  constexpr size_t kept_unmeasured = 48 << 20;
  std::string contents;
  const size_t size = TRY(unpack(bytes, limit, kept_unmeasured, contents));
  if (size > kept_unmeasured) {
    contents.clear();
    contents.reserve(size);
    TRY(unpack(bytes, limit, size, contents));
  }
  return contents;
}

}  // namespace wick::formats
