#include "sampler/resting_walk.hpp"

#include <algorithm>

namespace wick::sampler {
namespace {

constexpr size_t max_resting_pages = 16;

}  // namespace

RestingWalk::RestingWalk(const wick_thread_record& thread, FileStore& files, RuntimeStore& runtimes,
                         sandbox::Reader& reader)
    : ProcessCode(thread.ids, files, runtimes), key_(thread.process) {
  if (auto memory = runtime::Memory::open(thread.ids.tid, &reader)) memory_ = std::move(*memory);
}

wick_walk_status RestingWalk::walk(const wick_thread_start& start, std::vector<uint64_t>& frames,
                                   walk::Chain& chain, uint64_t context_kind) {
  enter(key_);
  first_frame_ = start.first_frame;
  const wick_walk_status status =
      walk::walk_at_rest(*this, start.walk, frames, chain, context_kind);
  pages_.clear();
  return leave(status);
}

bool RestingWalk::read(uint64_t address, std::span<uint8_t> into) {
  const uint64_t inside = address % WICK_PAGE_BYTES;
  // The rest of the first frame's page may hold the environment.
  if (inside + into.size() > WICK_PAGE_BYTES ||
      first_frame_ - (address - inside) < WICK_PAGE_BYTES) {
    return memory_.read(address, into);
  }
  const Page* page = page_at(address - inside);
  if (page != nullptr) std::copy_n(&page->bytes.at(inside), into.size(), into.begin());
  return page != nullptr;
}

const RestingWalk::Page* RestingWalk::page_at(uint64_t address) {
  const auto known = std::ranges::find(pages_, address, &Page::address);
  if (known != pages_.end()) return &*known;
  if (pages_.size() == max_resting_pages) pages_.clear();
  Page& page = pages_.emplace_back(Page{address});
  if (memory_.read(address, page.bytes)) return &page;
  pages_.pop_back();
  return nullptr;
}

}  // namespace wick::sampler
