#include "sampler/process_code.hpp"

#include <algorithm>

namespace wick::sampler {

void ProcessCode::enter(const wick_process_key& process) {
  process_ = process;
  hosted_ = runtimes_->find(process);
  inspected_ = false;
  readiness_ = Readiness::Ready;
}

void ProcessCode::hold_files() {
  for (const wick_mapping& mapping : mappings_) {
    if (mapping.file != wick_file_key{}) files_->hold(mapping.file, user_of(mapping));
  }
}

bool ProcessCode::read_heap(uint64_t address, std::span<uint8_t> into) {
  return hosted_ != nullptr && hosted_->process.memory.read(address, into);
}

const wick_runtime* ProcessCode::runtime() {
  return hosted_ != nullptr ? &hosted_->layout : nullptr;
}

wick_walk_status ProcessCode::find_code(uint64_t address, wick_code& code) {
  if (readiness_ != Readiness::Ready) return WICK_WALK_NEEDS_TABLE;
  const wick_mapping* mapping = mapping_at(address);
  if (mapping == nullptr) return WICK_WALK_BAD_ADDRESS;
  const bool is_anonymous = mapping->file == wick_file_key{};
  bool holds_runtime = false;
  if (is_anonymous) {
    code = {.frame = wick_frame(WICK_FRAME_ANONYMOUS, address),
            .is_shared = mapping->file_offset != 0};
  } else {
    const uint64_t offset = address - mapping->start + mapping->file_offset;
    const auto found = files_->code_at(mapping->file, offset, user_of(*mapping));
    code = found.value;
    readiness_ = found.readiness;
    holds_runtime = code.in_runtime != 0;
  }
  if ((is_anonymous || holds_runtime) && !inspected_) {
    hosted_ = &runtimes_->inspect(process_, ids_, holds_runtime);
    inspected_ = hosted_->image != nullptr;
    if (hosted_->search) readiness_ = Readiness::Waiting;
  }
  if (is_anonymous && readiness_ == Readiness::Ready)
    code.rule = runtimes_->generated_rule(process_, *hosted_, ids_.tid, *mapping, address);
  // The frame is known, but a guess at its caller would pass for the truth.
  if (readiness_ != Readiness::Ready) code.rule = {.kind = WICK_RULE_UNSUPPORTED};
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
      const auto key = describe_file({ids_, listed.link}, listed.path);
      if (!key) return nullptr;
      files_->announce(*key, listed.path);
      mapping.file = *key;
    }
    return &mappings_.emplace_back(mapping);
  }
  return nullptr;
}

}  // namespace wick::sampler
