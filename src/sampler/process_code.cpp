#include "sampler/process_code.hpp"

#include <algorithm>

namespace wick::sampler {

void ProcessCode::enter(const wick_process_key& process) {
  process_ = process;
  hosted_ = runtimes_->find(process);
  inspected_ = false;
}

bool ProcessCode::read_heap(uint64_t address, std::span<uint8_t> into) {
  return hosted_ != nullptr && hosted_->process.memory.read(address, into);
}

const wick_runtime* ProcessCode::runtime() {
  return hosted_ != nullptr ? &hosted_->layout : nullptr;
}

wick_walk_status ProcessCode::find_code(uint64_t address, wick_code& code) {
  const wick_mapping* mapping = mapping_at(address);
  if (mapping == nullptr) return WICK_WALK_BAD_ADDRESS;
  const bool is_anonymous = mapping->file == wick_file_key{};
  bool holds_runtime = false;
  if (is_anonymous) {
    code = {.frame = wick_frame(WICK_FRAME_ANONYMOUS, address)};
  } else {
    const FileUser user{ids_, map_files_link(mapping->start, mapping->end)};
    code = files_->code_at(mapping->file, address - mapping->start + mapping->file_offset, user);
    holds_runtime = files_->image(mapping->file, user) != nullptr;
  }
  if ((is_anonymous || holds_runtime) && !inspected_) {
    hosted_ = &runtimes_->inspect(process_, ids_, holds_runtime);
    inspected_ = hosted_->image != nullptr;
  }
  return WICK_WALK_MORE;
}

const wick_mapping* ProcessCode::mapping_at(uint64_t address) {
  const auto found = std::ranges::find_if(mappings_, [address](const wick_mapping& mapping) {
    return address >= mapping.start && address < mapping.end;
  });
  return found != mappings_.end() ? &*found : ask_proc(address);
}

const wick_mapping* ProcessCode::ask_proc(uint64_t address) {
  if (!listed_by_proc_) {
    auto listed = process::read_code_mappings(ids_.tid);
    if (!listed) listed = process::read_code_mappings(ids_.pid);
    listed_by_proc_ = listed.value_or(std::vector<process::CodeMapping>());
  }
  for (const process::CodeMapping& listed : *listed_by_proc_) {
    if (address < listed.start || address >= listed.end) continue;
    wick_mapping mapping{listed.start, listed.end, listed.file_offset, {}};
    if (!listed.path.empty()) {
      const auto key = describe_file({ids_, map_files_link(listed.start, listed.end)}, listed.path);
      if (!key) return nullptr;
      files_->announce(*key, listed.path);
      mapping.file = *key;
    }
    return &mappings_.emplace_back(mapping);
  }
  return nullptr;
}

}  // namespace wick::sampler
