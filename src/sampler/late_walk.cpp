#include "sampler/late_walk.hpp"

#include <algorithm>

namespace wick::sampler {

void LateWalk::add_page(uint64_t address, std::span<const uint8_t> bytes) {
  std::vector<uint8_t>& page = pages_[address];
  if (bytes.size() > page.size()) page.assign(bytes.begin(), bytes.end());
}

bool LateWalk::continues(const wick_sample_record& sample) const {
  return sample.status == WICK_WALK_NEEDS_TABLE && sample.process.pid == record_.ids.pid &&
         sample.user_words == sample.chain_words + record_.stack_words;
}

wick_walk_status LateWalk::finish(const wick_process_key& process, std::vector<uint64_t>& frames) {
  process_ = process;
  hosted_ = runtimes_->find(process);
  const wick_walk_status status = walk::finish(*this, record_.walk, frames);
  // The stack itself was sound; the copy ran out before it did.
  const bool ran_out = status == WICK_WALK_UNREADABLE_STACK ||
                       (status == WICK_WALK_NO_UNWIND_INFO && record_.has_stack == 0);
  return ran_out ? WICK_WALK_NEEDS_TABLE : status;
}

bool LateWalk::read(uint64_t address, std::span<uint8_t> into) {
  while (!into.empty()) {
    const uint64_t inside = address % WICK_PAGE_BYTES;
    const auto page = pages_.find(address - inside);
    if (page == pages_.end() || inside >= page->second.size()) return false;
    const size_t count = std::min<size_t>(into.size(), page->second.size() - inside);
    std::copy_n(&page->second[inside], count, into.begin());
    into = into.subspan(count);
    address += count;
  }
  return true;
}

bool LateWalk::read_heap(uint64_t address, std::span<uint8_t> into) {
  return hosted_ != nullptr && hosted_->process.memory.read(address, into);
}

const wick_runtime* LateWalk::runtime() {
  return hosted_ != nullptr ? &hosted_->layout : nullptr;
}

wick_walk_status LateWalk::find_code(uint64_t address, wick_code& code) {
  const wick_mapping* mapping = mapping_at(address);
  if (mapping == nullptr) return WICK_WALK_BAD_ADDRESS;
  const bool is_anonymous = mapping->file == wick_file_key{};
  bool holds_runtime = false;
  if (is_anonymous) {
    code = {.frame = wick_frame(WICK_FRAME_ANONYMOUS, address)};
  } else {
    const FileUser user{record_.ids, map_files_link(mapping->start, mapping->end)};
    code = files_->code_at(mapping->file, address - mapping->start + mapping->file_offset, user);
    holds_runtime = files_->image(mapping->file, user) != nullptr;
  }
  if ((is_anonymous || holds_runtime) && !inspected_) {
    hosted_ = &runtimes_->inspect(process_, record_.ids, holds_runtime);
    inspected_ = hosted_->image != nullptr;
  }
  return WICK_WALK_MORE;
}

const wick_mapping* LateWalk::mapping_at(uint64_t address) {
  const auto found = std::ranges::find_if(mappings_, [address](const wick_mapping& mapping) {
    return address >= mapping.start && address < mapping.end;
  });
  return found != mappings_.end() ? &*found : ask_proc(address);
}

const wick_mapping* LateWalk::ask_proc(uint64_t address) {
  if (!listed_by_proc_) {
    auto listed = process::read_code_mappings(record_.ids.tid);
    if (!listed) listed = process::read_code_mappings(record_.ids.pid);
    listed_by_proc_ = listed.value_or(std::vector<process::CodeMapping>());
  }
  for (const process::CodeMapping& listed : *listed_by_proc_) {
    if (address < listed.start || address >= listed.end) continue;
    wick_mapping mapping{listed.start, listed.end, listed.file_offset, {}};
    if (!listed.path.empty()) {
      const auto key =
          describe_file({record_.ids, map_files_link(listed.start, listed.end)}, listed.path);
      if (!key) return nullptr;
      files_->announce(*key, listed.path);
      mapping.file = *key;
    }
    return &mappings_.emplace_back(mapping);
  }
  return nullptr;
}

}  // namespace wick::sampler
