#include "unwind/table_builder.hpp"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "unwind/fibre_starts.hpp"
#include "unwind/function_symbols.hpp"
#include "unwind/processor.hpp"
#include "unwind/rule_map.hpp"
#include "unwind/x86_64/regex_rules.hpp"

namespace wick::unwind {
namespace {

constexpr int max_segments_per_chunk = 2;
constexpr uint64_t code_read_budget = 1 << 20;
constexpr uint64_t inference_margin = 24 << 10;
constexpr uint64_t inference_steps = 400'000;
// Smaller gaps are the C runtime's stubs, which are not worth a pass over the symbols.
constexpr uint64_t min_gap_for_symbols = 256;

Range widened(Range range, uint64_t margin) {
  return {range.begin - std::min(range.begin, margin), range.end + margin};
}

Code read_code(elf::PagedReader& reader, const elf::Segment& segment, Range range) {
  range = range.within({segment.address, segment.address + segment.file_size});
  if (range.empty()) return {};
  return {range.begin,
          reader.bytes(segment.offset + (range.begin - segment.address), range.size())};
}

// Returns the gaps that hold more than padding.
std::vector<Range> bridge_padding(const Processor& processor, const Code& code, RuleMap& rule_map) {
  std::vector<Range> gaps = rule_map.gaps();
  std::erase_if(gaps, [&](Range gap) {
    const bool padding = processor.padding_length(code.within(gap).bytes) == gap.size();
    if (padding) rule_map.bridge(gap);
    return padding;
  });
  return gaps;
}

void fill_from_go(const Processor& processor, GoFunctions functions, RuleMap& rule_map) {
  functions.for_each(rule_map.view(), [&](const GoLayout& function) {
    if (function.role == GoRole::Root)
      return rule_map.set(function.range(), {.kind = WICK_RULE_ROOT});
    processor.add_go_rules(functions, function, rule_map);
  });
}

// Returns whether `frames` describes anything in the gaps.
bool fill_from(const Processor& processor, elf::EhFrame& frames, const Code& code,
               const std::vector<Range>& gaps, RuleMap& rule_map) {
  if (gaps.empty()) return false;
  bool found = false;
  frames.for_each(gaps.front().begin, gaps.back().end, [&](const elf::Fde& fde) {
    const auto gap = std::ranges::upper_bound(gaps, fde.start, {}, &Range::end);
    if (gap == gaps.end() || gap->begin >= fde.end) return;
    processor.add_cfi_rules(fde, *gap, code, rule_map);
    found = true;
  });
  return found;
}

}  // namespace

TableBuilder::TableBuilder(const elf::ElfFile& file)
    : file_(&file),
      processor_(find_processor(file.machine())),
      eh_frame_(file),
      debug_frame_(file, elf::CfiSection::DebugFrame) {}

bool TableBuilder::is_go() {
  if (!std::exchange(looked_for_go_, true)) go_ = elf::GoTable::open(*file_);
  return go_.has_value();
}

// A function may start before the chunk or prove itself after it, so a gap at an edge of the view
// grows until it meets described code.
Range TableBuilder::extend(Range gap, Range view) {
  Range grown = widened(gap, inference_margin);
  if (gap.begin != view.begin) grown.begin = gap.begin;
  if (gap.end != view.end) grown.end = gap.end;
  const auto exclude = [&](Range described) {
    if (described.begin < gap.begin)
      grown.begin = std::clamp(described.end, grown.begin, gap.begin);
    if (described.end > gap.end) grown.end = std::clamp(described.begin, gap.end, grown.end);
  };
  for (const Range side : {Range{grown.begin, gap.begin}, Range{gap.end, grown.end}}) {
    if (side.empty()) continue;
    for (elf::EhFrame* frames : {&eh_frame_, &debug_frame_}) {
      frames->for_each(side.begin, side.end,
                       [&](const elf::Fde& fde) { exclude({fde.start, fde.end}); });
    }
  }
  return grown;
}

void TableBuilder::infer(const elf::Segment& segment, const std::vector<Range>& gaps,
                         RuleMap& rule_map) {
  std::vector<elf::Address> functions;
  if (std::ranges::any_of(gaps, [](Range gap) { return gap.size() >= min_gap_for_symbols; })) {
    functions = function_symbols(*file_, widened(rule_map.view(), inference_margin));
  }
  elf::PagedReader reader(*file_, code_read_budget);
  uint64_t steps = inference_steps;
  for (const Range gap : gaps) {
    const Code code = read_code(reader, segment, extend(gap, rule_map.view()));
    if (steps > 0)
      processor_->add_inferred_rules({code, functions, file_->entry()}, steps, rule_map);
  }
}

void TableBuilder::fill_view(const elf::Segment& segment, RuleMap& rule_map) {
  elf::PagedReader reader(*file_, code_read_budget);
  const Code code = read_code(reader, segment, widened(rule_map.view(), processor_->code_margin));
  if (is_go()) fill_from_go(*processor_, GoFunctions(*file_, *go_), rule_map);
  // The parts of the view that hold code, and that nothing has described so far.
  std::vector<Range> gaps = bridge_padding(*processor_, code, rule_map);
  for (elf::EhFrame* frames : {&eh_frame_, &debug_frame_}) {
    if (fill_from(*processor_, *frames, code, gaps, rule_map))
      gaps = bridge_padding(*processor_, code, rule_map);
  }
  if (!gaps.empty()) {
    infer(segment, gaps, rule_map);
    bridge_padding(*processor_, code, rule_map);
  }
  processor_->add_trampoline_rules(code, rule_map);
  if (!fibre_starts_) fibre_starts_ = fibre_starts(*file_);
  for (const Range function : *fibre_starts_) rule_map.set(function, {.kind = WICK_RULE_ROOT});
}

Chunk TableBuilder::build(uint32_t chunk_index) {
  RuleMap rule_map;
  if (processor_ == nullptr) return rule_map.finish();
  const uint64_t chunk_start = chunk_index * chunk_bytes;
  int views = 0;
  for (const elf::Segment& code : file_->segments()) {
    if (code.type != PT_LOAD || (code.flags & PF_X) == 0 || code.offset >= file_->size()) continue;
    const uint64_t size = std::min(code.file_size, file_->size() - code.offset);
    const uint64_t begin = std::max(chunk_start, code.offset);
    const uint64_t end = std::min(chunk_start + chunk_bytes, code.offset + size);
    // No code lies in the upper half, and leaving it out keeps sums of addresses from wrapping.
    if (begin >= end || code.address > INT64_MAX - size) continue;
    const elf::Address address = code.address + (begin - code.offset);
    rule_map.set_view({address, address + (end - begin)}, begin - chunk_start);
    fill_view(code, rule_map);
    if (++views == max_segments_per_chunk) break;
  }
  return rule_map.finish();
}

Chunk infer_chunk(uint16_t machine, const Code& code, Range view) {
  RuleMap rule_map;
  rule_map.set_view(view, 0);
  uint64_t steps = inference_steps;
  find_processor(machine)->add_inferred_rules({code}, steps, rule_map);
  if (machine == EM_X86_64) x86_64::add_regex_rules(code, rule_map);
  return rule_map.finish();
}

}  // namespace wick::unwind
