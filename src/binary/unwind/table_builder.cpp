#include "unwind/table_builder.hpp"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "unwind/canvas.hpp"
#include "unwind/function_symbols.hpp"
#include "unwind/processor.hpp"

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
std::vector<Range> bridge_padding(const Processor& processor, const Code& code, Canvas& canvas) {
  std::vector<Range> gaps = canvas.gaps();
  std::erase_if(gaps, [&](Range gap) {
    const bool padding = processor.padding_length(code.within(gap).bytes) == gap.size();
    if (padding) canvas.bridge(gap);
    return padding;
  });
  return gaps;
}

// Returns whether `frames` describes anything in the gaps.
bool fill_from(const Processor& processor, elf::EhFrame& frames, const Code& code,
               const std::vector<Range>& gaps, Canvas& canvas) {
  if (gaps.empty()) return false;
  bool found = false;
  frames.for_each(gaps.front().begin, gaps.back().end, [&](const elf::Fde& fde) {
    const auto gap = std::ranges::upper_bound(gaps, fde.start, {}, &Range::end);
    if (gap == gaps.end() || gap->begin >= fde.end) return;
    processor.paint_cfi(fde, *gap, code, canvas);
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
                         Canvas& canvas) {
  std::vector<elf::Address> functions;
  if (std::ranges::any_of(gaps, [](Range gap) { return gap.size() >= min_gap_for_symbols; })) {
    functions = function_symbols(*file_, widened(canvas.view(), inference_margin));
  }
  elf::PagedReader reader(*file_, code_read_budget);
  uint64_t steps = inference_steps;
  for (const Range gap : gaps) {
    const Code code = read_code(reader, segment, extend(gap, canvas.view()));
    if (steps > 0) processor_->paint_inferred({code, functions, file_->entry()}, steps, canvas);
  }
}

void TableBuilder::paint_view(const elf::Segment& segment, Canvas& canvas) {
  elf::PagedReader reader(*file_, code_read_budget);
  const Code code = read_code(reader, segment, widened(canvas.view(), processor_->code_margin));
  if (is_go()) processor_->paint_go(*file_, *go_, canvas);
  // The parts of the view that hold code, and that nothing has described so far.
  std::vector<Range> gaps = bridge_padding(*processor_, code, canvas);
  for (elf::EhFrame* frames : {&eh_frame_, &debug_frame_}) {
    if (fill_from(*processor_, *frames, code, gaps, canvas))
      gaps = bridge_padding(*processor_, code, canvas);
  }
  if (!gaps.empty()) {
    infer(segment, gaps, canvas);
    bridge_padding(*processor_, code, canvas);
  }
  processor_->paint_trampolines(code, canvas);
}

Chunk TableBuilder::build(uint32_t chunk_index) {
  Canvas canvas;
  if (processor_ == nullptr) return canvas.finish();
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
    canvas.set_view({address, address + (end - begin)}, begin - chunk_start);
    paint_view(code, canvas);
    if (++views == max_segments_per_chunk) break;
  }
  return canvas.finish();
}

}  // namespace wick::unwind
