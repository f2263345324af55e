// Reads another process's memory without stopping it. Bound to one program: after an exec or an
// exit every read fails, whoever has the pid by then.
#pragma once

#include <linux/types.h>

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/files.hpp"
#include "runtime/fault_guard.hpp"

namespace wick::runtime {

class Memory {
 public:
  Memory() = default;

  // With `reader`, which is borrowed, a page on a hung mount fails to be read and is not waited
  // for.
  [[nodiscard]] static Result<Memory> open(uint32_t tid, sandbox::Reader* reader) {
    Memory memory;
    memory.fd_ = TRY(open_file(fmt::format("/proc/{}/mem", tid), 0));
    if (reader != nullptr) memory.guard_ = std::make_unique<FaultGuard>(tid, *reader);
    return memory;
  }

  bool is_open() const { return bool(fd_); }

  // While one lives, each page is copied once and small reads come from those copies. That suits a
  // search, but not a check that something has stayed the same. At most 64 pages.
  class Batch {
   public:
    explicit Batch(const Memory& memory) : memory_(memory), outer_(memory.batch_) {
      if (outer_ == nullptr) memory_.batch_ = this;
    }
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch() { memory_.batch_ = outer_; }

    bool read(uint64_t address, std::span<uint8_t> into);

   private:
    using Page = std::array<uint8_t, 4096>;

    const Memory& memory_;
    Batch* outer_;
    std::vector<std::pair<uint64_t, std::unique_ptr<Page>>> pages_;
  };

  bool read(uint64_t address, std::span<uint8_t> into) const {
    return batch_ != nullptr ? batch_->read(address, into) : read_now(address, into);
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  std::optional<T> read(uint64_t address) const {
    T value{};
    if (!read(address, {reinterpret_cast<uint8_t*>(&value), sizeof value})) return std::nullopt;
    return value;
  }

  // For pointers, where zero is no better than a failed read.
  uint64_t word(uint64_t address) const { return read<uint64_t>(address).value_or(0); }

  // As a wick_reader, whose source is a Memory.
  static int read_from(void* memory, __u64 address, void* into, __u32 size) {
    return static_cast<Memory*>(memory)->read(address, {static_cast<uint8_t*>(into), size}) ? 1 : 0;
  }

  // Up to a NUL, or the first `limit` bytes. Empty if it cannot be read.
  std::string c_string(uint64_t address, size_t limit) const {
    std::string text;
    // A few bytes at a time, since the mapping may end just after it.
    while (text.find('\0') == std::string::npos && text.size() < limit) {
      const uint64_t at = address + text.size();
      text += read_bytes(at, 256 - at % 256, 256).value_or(std::string(1, '\0'));
    }
    return text.substr(0, std::min(text.find('\0'), limit));
  }

  // Nothing if `size`, which usually comes from the process, exceeds `limit`.
  std::optional<std::string> read_bytes(uint64_t address, uint64_t size, uint64_t limit) const {
    if (size > limit) return std::nullopt;
    std::string bytes(size, '\0');
    if (!read(address, {reinterpret_cast<uint8_t*>(bytes.data()), size})) return std::nullopt;
    return bytes;
  }

 private:
  bool read_now(uint64_t address, std::span<uint8_t> into) const {
    return (!guard_ || guard_->allows(address, into.size())) &&
           read_at(fd_.get(), address, into) == into.size();
  }

  mutable Batch* batch_ = nullptr;
  Fd fd_;
  std::unique_ptr<FaultGuard> guard_;
};

}  // namespace wick::runtime
