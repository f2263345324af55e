#include "runtime/v8/code_reader.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/v8/code.h"
#include "runtime/v8/translations.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr uint64_t most_code_bytes = 1 << 20;
constexpr int most_candidates = 256;
constexpr size_t most_inlinings = 1024;
constexpr size_t most_regexps = 64;
constexpr size_t most_depth = 32;

// instruction-stream.h, code.h and shared-function-info.h.
constexpr uint32_t stream_code = 8;
constexpr uint32_t stream_relocations = 16;
constexpr uint32_t stream_body_size = 24;
constexpr uint32_t safepoints_header = 16;
constexpr uint32_t kind_mask = 15;
constexpr uint32_t regexp_kind = 3;
constexpr uint32_t wrapper_shared = 8;

// source-position.h: InliningPosition.
struct InliningPosition {
  uint64_t call;
  int32_t literal;  // negative for the outermost function itself
  int32_t padding;
};

// deoptimization-data.h: indices from that of the inlining positions, and the shape of an entry.
enum DeoptimizationIndex { Owner = -1, ExitStart = 1, EagerCount = 2, FirstEntry = 4 };
constexpr size_t entry_values = 3;
constexpr size_t entry_translation = 1;
constexpr size_t entry_pc = 2;

SourceLocation place_of(SourcePosition position, const Code& code, const Function& function) {
  if (position.inlining >= std::ssize(code.inlinings)) return {};
  const bool is_inlined = position.inlining != not_inlined;
  const Label& label = is_inlined ? code.inlinings[position.inlining].function : function.label;
  return label.script->place_of(position);
}

// Inlinings from the outermost function to `place`, each with the line that it is at.
std::vector<SourceLocation> path_to(SourceLocation place, std::span<const Inlining> inlinings) {
  std::vector<SourceLocation> path = {place};
  while (path.back().inlining != not_inlined && path.size() < most_depth) {
    path.push_back(inlinings[path.back().inlining].call);
  }
  std::ranges::reverse(path);
  return path;
}

// Code between two points leads up to the second, but is given only the frames that both share.
SourceLocation between(SourceLocation first, SourceLocation second,
                       std::span<const Inlining> inlinings) {
  if (first.inlining == second.inlining) return second;
  const auto from = path_to(first, inlinings);
  const auto to = path_to(second, inlinings);
  const auto parted =
      std::ranges::mismatch(from, to, {}, &SourceLocation::inlining, &SourceLocation::inlining).in2;
  return parted == to.begin() ? SourceLocation{} : *std::prev(parted);
}

}  // namespace

Value CodeReader::starting_at(uint64_t start) const {
  const Value stream = start - v8_.stream_header + 1;
  if (heap_.type_of(stream) != v8_.stream_type) return 0;
  if (v8_.stream_type == v8_.code_type) return stream;
  const Value code = heap_.field(stream, stream_code);
  const bool is_its_code =
      heap_.type_of(code) == v8_.code_type && heap_.field(code, v8_.code_start) == start;
  return is_its_code ? code : 0;
}

std::optional<Code> CodeReader::locate(uint64_t address) const {
  using Page = std::array<Value, WICK_V8_PAGE_BYTES / sizeof(Value)>;
  std::optional<Page> page;
  uint64_t page_start = 0;
  int candidates = 0;
  const uint64_t last = address - address % WICK_V8_CODE_ALIGNMENT;
  for (uint64_t start = last; last - start < most_code_bytes; start -= WICK_V8_CODE_ALIGNMENT) {
    const uint64_t header = start - v8_.stream_header;
    if (!page || header < page_start) {
      page_start = header - header % WICK_V8_PAGE_BYTES;
      page = heap_.memory().read<Page>(page_start);
      if (!page) break;
    }
    if (!wick_v8_is_object((*page)[header % WICK_V8_PAGE_BYTES / sizeof(Value)])) continue;
    if (const Value object = starting_at(start)) {
      Code code{object, start, heap_.field<uint32_t>(object, v8_.code_size)};
      if (code.holds(address)) return code;
      break;
    }
    if (++candidates == most_candidates) break;
  }
  return std::nullopt;
}

bool CodeReader::is_regexp(uint64_t address) {
  const auto known =
      std::ranges::find_if(regexps_, [&](const Code& code) { return code.holds(address); });
  const bool is_known = known != regexps_.end();
  if (is_known && starting_at(known->start) == known->object) return true;
  const auto code = locate(address);
  // It has been freed since the sample, or the process has ended.
  if (!code) return is_known;
  if ((heap_.field<uint32_t>(code->object, v8_.code_flags) & kind_mask) != regexp_kind)
    return false;
  if (regexps_.size() == most_regexps) regexps_.pop_back();
  regexps_.push_front(*code);
  return true;
}

bool CodeReader::read_baseline(Code& code, Value shared, const Function& function) const {
  // It has its bytecode where optimised code has its deoptimization data.
  const Value bytecode = functions_.bytecode_of(shared);
  const bool is_its_own = heap_.field(shared, v8_.shared_data) == code.object ||
                          heap_.field(code.object, v8_.code_deoptimization) == bytecode;
  if (!is_its_own) return false;
  const auto lengths = heap_.bytes(heap_.field(code.object, v8_.code_positions));
  const auto bytecodes = heap_.bytes(bytecode);
  if (!lengths || !bytecodes) return false;
  code.places = baseline_places(*lengths, *bytecodes, function.places, v8_);
  return true;
}

bool CodeReader::read_optimised(Code& code, Value shared, const Function& function,
                                bool is_maglev) {
  const auto data = heap_.elements(heap_.field(code.object, v8_.code_deoptimization));
  const size_t index = v8_.inlinings_index;
  if (index == 0 || data.size() < index + FirstEntry || data.size() <= v8_.literals_index) {
    return false;
  }
  Value owner = data[index + Owner];
  if (heap_.type_of(owner) == v8_.shared_wrapper_type) owner = heap_.field(owner, wrapper_shared);
  const auto table = heap_.bytes(heap_.field(code.object, v8_.code_positions));
  const auto inlined = heap_.bytes(data[index]);
  if (owner != shared || !table || !inlined) return false;

  std::vector<InliningPosition> calls(
      std::min(inlined->size() / sizeof(InliningPosition), most_inlinings));
  if (!calls.empty()) std::memcpy(calls.data(), inlined->data(), calls.size() * sizeof calls[0]);
  std::vector<const Function*> functions = {&function};
  for (const InliningPosition& call : calls) {
    const Function* callee = &function;
    if (call.literal >= 0) {
      callee = functions_.find(strong(heap_.element(data[v8_.literals_index], call.literal)));
    }
    if (callee == nullptr) return false;
    code.inlinings.push_back({callee->label});
    functions.push_back(callee);
  }
  for (size_t i = 0; i < calls.size(); ++i) {
    code.inlinings[i].call = place_of(SourcePosition::unpack(calls[i].call), code, function);
  }
  code.places.add(-1, function.places.at(-1));
  if (is_maglev) {
    add_points(code, data, functions);
    return true;
  }
  for (const PositionRow& row : decode_positions(*table, v8_.position_flags)) {
    code.places.add(row.offset, place_of(row.position, code, function));
  }
  add_deoptimization_exits(code, data);
  return true;
}

std::vector<DeoptimizationPoint> CodeReader::read_points(const Code& code,
                                                         std::span<const Value> data) const {
  const std::span rest = data.subspan(v8_.inlinings_index);
  const Value stream = code.start - v8_.stream_header + 1;
  // The tables follow the instructions, in the same object. V8 11.3 has none of this.
  if (v8_.stream_header <= stream_body_size) return {};
  const uint32_t body_bytes = heap_.field<uint32_t>(stream, stream_body_size);
  const auto body = heap_.memory().read_bytes(code.start, body_bytes, most_code_bytes);
  const auto relocations = heap_.bytes(heap_.field(stream, stream_relocations));
  if (!body || !relocations || body->size() < code.size + safepoints_header) return {};
  return find_deoptimization_points({
      .instructions = std::string_view(*body).substr(0, code.size),
      .safepoints = std::string_view(*body).substr(code.size + v8_.safepoint_count),
      .relocations = *relocations,
      .safepoints_header = safepoints_header - v8_.safepoint_count,
      .exits_start = static_cast<uint32_t>(smi(rest[ExitStart])),
      .exit_count = static_cast<uint32_t>((rest.size() - FirstEntry) / entry_values),
  });
}

// `functions` has the outermost, and then that of each inlining.
void CodeReader::add_points(Code& code, std::span<const Value> data,
                            std::span<const Function* const> functions) const {
  const std::string table = heap_.bytes(data[0]).value_or("");
  Translations translations(table, v8_.translation_operands());
  const std::span entries = data.subspan(v8_.inlinings_index + FirstEntry);
  SourceLocation last;
  int64_t next = 0;
  for (const DeoptimizationPoint& point : read_points(code, data)) {
    SourceLocation place = place_of(point.position, code, *functions[0]);
    // In a loop that it has peeled, Maglev gives everything the position of the loop itself. The
    // bytecode offsets are right.
    const auto path = path_to(place, code.inlinings);
    const size_t index = smi(entries[point.exit * entry_values + entry_translation]);
    const auto offsets = translations.bytecode_offsets(index, path.size());
    for (size_t i = 0; i < offsets.size(); ++i) {
      const bool is_call = i + 1 < path.size();
      SourceLocation& at = is_call ? code.inlinings[path[i + 1].inlining].call : place;
      const SourceLocation exact = functions[path[i].inlining + 1]->places.at(offsets[i]);
      at = {exact.line, exact.column, at.inlining};
    }
    code.places.add(next, between(last, place, code.inlinings));
    code.places.add(point.offset, place);
    last = place;
    next = point.offset + 1;
  }
  code.places.add(next, {});
}

// When code is thrown away under a call, that call's return address becomes the start of an exit.
// TurboFan records where it was.
void CodeReader::add_deoptimization_exits(Code& code, std::span<const Value> data) const {
  const std::span rest = data.subspan(v8_.inlinings_index);
  const int64_t exits = smi(rest[ExitStart]);
  const std::span entries = rest.subspan(FirstEntry);
  if (exits <= 0 || entries.empty()) return;
  code.places.add(exits - 1, {});
  for (size_t i = smi(rest[EagerCount]); i < entries.size() / entry_values; ++i) {
    const int64_t original = smi(entries[i * entry_values + entry_pc]);
    const int64_t exit = exits + static_cast<int64_t>(i) * WICK_V8_DEOPTIMIZATION_EXIT_BYTES;
    code.places.add(exit - 1, original < exits ? code.places.at(original - 1) : SourceLocation{});
  }
}

std::optional<Code> CodeReader::read(uint64_t address, Value shared, const Function& function) {
  auto code = locate(address);
  if (!code) return std::nullopt;
  // code-kind.h: Maglev's kind and then TurboFan's follow the baseline's.
  const uint32_t kind = heap_.field<uint32_t>(code->object, v8_.code_flags) & kind_mask;
  code->is_interpreter = kind < v8_.baseline_kind;
  const bool is_read = code->is_interpreter ||
                       (kind == v8_.baseline_kind ? read_baseline(*code, shared, function)
                                                  : read_optimised(*code, shared, function,
                                                                   kind == v8_.baseline_kind + 1));
  if (!is_read || starting_at(code->start) != code->object) return std::nullopt;
  return code;
}

}  // namespace wick::runtime::v8
