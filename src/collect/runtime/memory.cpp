#include "runtime/memory.hpp"

#include <algorithm>

namespace wick::runtime {

bool Memory::Batch::read(uint64_t address, std::span<uint8_t> into) {
  constexpr size_t max_pages = 64;
  const uint64_t inside = address % sizeof(Page);
  if (inside + into.size() > sizeof(Page)) return memory_.read_now(address, into);
  auto page = std::ranges::find(pages_, address - inside, &decltype(pages_)::value_type::first);
  if (page == pages_.end()) {
    auto bytes = std::make_unique_for_overwrite<Page>();
    if (!memory_.read_now(address - inside, *bytes)) return false;
    if (pages_.size() == max_pages) pages_.clear();
    page = pages_.emplace(pages_.end(), address - inside, std::move(bytes));
  }
  std::copy_n(page->second->begin() + static_cast<ptrdiff_t>(inside), into.size(), into.begin());
  return true;
}

}  // namespace wick::runtime
