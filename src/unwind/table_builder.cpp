#include "unwind/table_builder.hpp"

#include <elf.h>

#include <algorithm>

#include "unwind/canvas.hpp"
#include "unwind/x86_64/cfi_rules.hpp"

namespace wick::unwind {
namespace {

constexpr int max_segments_per_chunk = 4;

// Fills what has no rule yet from the functions that `frames` describes.
void fill_from(elf::EhFrame& frames, Canvas& canvas) {
  const std::vector<Range> gaps = canvas.gaps();
  if (gaps.empty()) return;
  frames.for_each(gaps.front().begin, gaps.back().end, [&](const elf::Fde& fde) {
    const auto gap = std::ranges::upper_bound(gaps, fde.start, {}, &Range::end);
    if (gap != gaps.end() && gap->begin < fde.end) x86_64::paint_cfi(fde, *gap, canvas);
  });
}

}  // namespace

TableBuilder::TableBuilder(const elf::ElfFile& file)
    : file_(&file), eh_frame_(file), debug_frame_(file, elf::CfiSection::DebugFrame) {}

bool TableBuilder::is_go() {
  return file_->section(".go.buildinfo") != nullptr;
}

void TableBuilder::paint_view(Canvas& canvas) {
  fill_from(eh_frame_, canvas);
  fill_from(debug_frame_, canvas);
}

Chunk TableBuilder::build(uint32_t chunk_index) {
  Canvas canvas;
  if (file_->machine() != EM_X86_64) return canvas.finish();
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
    paint_view(canvas);
    if (++views == max_segments_per_chunk) break;
  }
  return canvas.finish();
}

}  // namespace wick::unwind
