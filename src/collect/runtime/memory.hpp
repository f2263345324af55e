// Reads another process's memory without stopping it. Bound to one program: after an exec or an
// exit every read fails, whoever has the pid by then.
#pragma once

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

  bool read(uint64_t address, std::span<uint8_t> into) const {
    return (!guard_ || guard_->allows(address, into.size())) &&
           read_at(fd_.get(), address, into) == into.size();
  }

  template <typename T>
    requires std::is_trivially_copyable_v<T>
  std::optional<T> read(uint64_t address) const {
    T value{};
    if (!read(address, {reinterpret_cast<uint8_t*>(&value), sizeof value})) return std::nullopt;
    return value;
  }

  // Nothing if `size`, which usually comes from the process, exceeds `limit`.
  std::optional<std::string> read_bytes(uint64_t address, uint64_t size, uint64_t limit) const {
    if (size > limit) return std::nullopt;
    std::string bytes(size, '\0');
    if (!read(address, {reinterpret_cast<uint8_t*>(bytes.data()), size})) return std::nullopt;
    return bytes;
  }

 private:
  Fd fd_;
  std::unique_ptr<FaultGuard> guard_;
};

}  // namespace wick::runtime
