// Reads another process's memory without stopping it. Bound to one program: after an exec or an
// exit every read fails, whoever has the pid by then.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/files.hpp"

namespace wick::runtime {

class Memory {
 public:
  Memory() = default;
  [[nodiscard]] static Result<Memory> open(uint32_t tid) {
    return open_file(fmt::format("/proc/{}/mem", tid), 0).map([](Fd fd) {
      return Memory(std::move(fd));
    });
  }

  bool read(uint64_t address, std::span<uint8_t> into) const {
    return read_at(fd_.get(), address, into) == into.size();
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
  explicit Memory(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace wick::runtime
