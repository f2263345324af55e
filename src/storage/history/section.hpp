// A section of a history file is one message in a zstd frame. It is at most 64 MiB, packed or not.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.hpp"

struct ZSTD_CCtx_s;
namespace google::protobuf {
class MessageLite;
}

namespace wick::history {

constexpr size_t max_file_bytes = 64 << 20;

Failure damaged(std::string_view what);
Failure oversized();

uint32_t checksum(std::string_view bytes);

// One thread.
class SectionPacker {
 public:
  explicit SectionPacker(int level);

  [[nodiscard]] Result<std::string> pack(const google::protobuf::MessageLite& message);

 private:
  int level_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
};

// Any thread.
[[nodiscard]] Result<> unpack(std::string_view section, google::protobuf::MessageLite& message);

}  // namespace wick::history
