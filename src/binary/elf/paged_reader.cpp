#include "elf/paged_reader.hpp"

#include <algorithm>

#include "base/files.hpp"

namespace wick::elf {
namespace {

constexpr uint64_t probe_bytes = 4 << 10;
constexpr uint64_t read_ahead_bytes = 16 << 10;
constexpr uint64_t min_read_cost = 16;

}  // namespace

bool PagedReader::spend(uint64_t cost) {
  budget_ -= std::min(budget_, cost);
  return budget_ > 0;
}

std::span<const uint8_t> PagedReader::bytes(uint64_t offset, uint64_t size) {
  size = offset < file_->size() ? std::min(size, file_->size() - offset) : 0;
  if (!spend(std::max(size, min_read_cost)) || size == 0) return {};
  const auto holds = [&](const Window& window) {
    return offset >= window.offset && offset + size <= window.offset + window.size;
  };
  const auto found = std::ranges::find_if(windows_, holds);
  Window* window = found != windows_.end() ? &*found : load(offset, size);
  if (window == nullptr || !holds(*window)) return {};
  window->last_use = ++uses_;
  return {window->data.get() + (offset - window->offset), size};
}

PagedReader::Window* PagedReader::load(uint64_t offset, uint64_t size) {
  const bool sequential = std::ranges::any_of(windows_, [&](const Window& window) {
    return window.size > 0 && offset - window.offset <= window.size;
  });
  const uint64_t start = sequential ? offset : offset - offset % probe_bytes;
  const uint64_t length =
      std::max(offset - start + size, sequential ? read_ahead_bytes : probe_bytes);
  if (!spend(length)) return nullptr;
  Window& window = *std::ranges::min_element(windows_, {}, &Window::last_use);
  if (window.capacity < length) {
    window.data = std::make_unique_for_overwrite<uint8_t[]>(length);
    window.capacity = length;
  }
  window.offset = start;
  window.size = read_at(file_->fd(), start, {window.data.get(), length});
  return &window;
}

}  // namespace wick::elf
