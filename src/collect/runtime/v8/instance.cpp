#include "runtime/v8/instance.hpp"

#include <algorithm>
#include <ranges>

#include "runtime/context/reading.hpp"
#include "runtime/v8/isolate.hpp"

namespace wick::runtime::v8 {
namespace {

constexpr FrameText unnamed = unnamed_code(FrameKind::JavaScript);
constexpr FrameText regexp = marker("[regexp]");

uint64_t word_for(const Label& label, SourceLocation place, NamePool& names) {
  return names.intern({.name = label.name,
                       .file = label.script->file(),
                       .line = place.line,
                       .start_line = label.start_line,
                       .column = place.column,
                       .kind = FrameKind::JavaScript,
                       .is_inlined = place.inlining != not_inlined});
}

// From the leaf.
Cache::Words words_for(const Function& function, std::span<const Inlining> inlinings,
                       SourceLocation place, NamePool& names) {
  Cache::Words words;
  // The count ends a cycle in a damaged table.
  while (place.inlining != not_inlined && words.size() < inlinings.size()) {
    const Inlining& inlining = inlinings[place.inlining];
    words.push_back(word_for(inlining.function, place, names));
    place = inlining.call;
  }
  words.push_back(word_for(function.label, place, names));
  return words;
}

}  // namespace

// As layout.h describes it.
struct NodeInstance::Frame {
  explicit Frame(std::span<const uint64_t> words)
      : shared(words[0] & WICK_V8_ADDRESS_MASK),
        address(words[2] & WICK_V8_ADDRESS_MASK),
        check(words[1] >> 32),
        text(words[1]),
        has_pc((words[0] & WICK_V8_NO_PC) == 0),
        is_confirmed((words[0] & WICK_V8_UNCONFIRMED) == 0),
        bytecode_offset(has_pc ? words[2] >> WICK_V8_ADDRESS_BITS : text) {}

  Value shared;
  uint64_t address;  // of the instruction, or else of the bytecode
  uint32_t check;
  uint32_t text;
  bool has_pc;
  bool is_confirmed;
  uint32_t bytecode_offset;
};

NodeInstance::NodeInstance(const Process& process, const Metadata& metadata, Cache& cache)
    : layout_(make_layout(WICK_RUNTIME_V8, process.base, metadata.walker)),
      cache_(cache),
      id_(cache.new_process()),
      heap_(process.memory, metadata),
      functions_(heap_, cache, id_),
      code_(heap_, functions_),
      wasm_(heap_) {}

SourceLocation NodeInstance::place_in_bytecode(const Function& function, uint32_t offset) const {
  if (offset == 0) return {};
  return function.places.at(int64_t{offset} + 1 - heap_.metadata().walker.bytecode_start);
}

const Code* NodeInstance::code_of(const Frame& frame, Function& function) {
  auto newest_first = std::views::reverse(function.code);
  const auto found = std::ranges::find_if(
      newest_first, [&](const Code& code) { return code.holds(frame.address); });
  const Code* known = found != newest_first.end() ? &*found : nullptr;
  // Where the code has been freed since the sample, or the process has ended, that is all we have.
  if (heap_.memory().read<uint32_t>(frame.address) != frame.text) return known;
  if (known != nullptr && code_.starting_at(known->start) == known->object) return known;
  if (cache_.is_overfull()) return nullptr;
  auto read = code_.read(frame.address, frame.shared, function);
  return read ? &cache_.add(function, std::move(*read)) : known;
}

// Whether the frame holds the bytecode, or runs the copy of the interpreter, of its function.
bool NodeInstance::is_interpreting(const Frame& frame, const Code* code) const {
  if (frame.has_pc)
    return code != nullptr && functions_.interpreter_of(frame.shared) == code->object;
  return frame.address != 0 && functions_.bytecode_of(frame.shared) == frame.address;
}

void NodeInstance::name_function(std::span<const uint64_t> words, NamePool& names,
                                 std::vector<uint64_t>& frames) {
  const Key key = {id_, words[0], words[1], words[2]};
  if (const Cache::Words* known = cache_.frame(key)) {
    frames.insert(frames.end(), known->begin(), known->end());
    return;
  }
  const Frame frame(words);
  Function* function = functions_.find(frame.shared, frame.check);
  if (function == nullptr) return frames.push_back(names.intern(unnamed));
  runs_sdk_ |= function->label.script->file().find("/@opentelemetry/") != std::string::npos;
  const Code* code = frame.has_pc ? code_of(frame, *function) : nullptr;
  const bool is_compiled = code != nullptr && !code->is_interpreter;
  if (!frame.is_confirmed && !is_compiled && !is_interpreting(frame, code)) {
    return frames.push_back(names.intern(unnamed));
  }
  // The function is certain, and the next sample may find its code.
  if (frame.has_pc && code == nullptr)
    return frames.push_back(word_for(function->label, {}, names));

  Cache::Words named =
      is_compiled
          ? words_for(*function, code->inlinings,
                      code->places.at(static_cast<int64_t>(frame.address - code->start)), names)
          : words_for(*function, {}, place_in_bytecode(*function, frame.bytecode_offset), names);
  frames.insert(frames.end(), named.begin(), named.end());
  cache_.add(key, std::move(named));
}

uint64_t NodeInstance::name_other(uint64_t address, Value instance, NamePool& names) {
  if (const std::string_view name = wasm_.name_at(address, instance); !name.empty())
    return names.intern({.name = name, .file = wasm_file, .kind = FrameKind::JavaScript});
  if (heap_.metadata().walker.regexp_frame_type == WICK_V8_NO_FRAME_TYPE &&
      code_.is_regexp(address))
    return names.intern(regexp);
  return wick_frame(WICK_FRAME_ANONYMOUS, address);
}

SpanSearch NodeInstance::find_spans(const wick_thread& thread) {
  const Metadata& v8 = heap_.metadata();
  wick_v8_spans spans = v8.spans;
  SpanSearch search;
  if (runs_sdk_ && (spans.frame == 0 || !v8.keeps_context_frames())) {
    search.problem = fmt::format(
        "with V8 {}.{}, OpenTelemetry's JavaScript SDK keeps its spans where Wick cannot reach; "
        "Node.js 24 to 26 can be read",
        v8.release / 100, v8.release % 100);
  }
  if (spans.frame == 0 || !v8.keeps_context_frames()) return search;
  const auto isolate = find_isolate(heap_, thread.pointer);
  if (!isolate) return {.is_starting = true};
  spans.isolate = *isolate;
  return {context::make_layout(WICK_CONTEXT_V8, spans)};
}

void NodeInstance::name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
                        wick_walk_status& /*status*/) {
  cache_.trim();
  for (std::span rest = stack.frames; !rest.empty();) {
    const std::span words = rest.first(std::min<size_t>(wick_frame_words(rest[0]), rest.size()));
    rest = rest.subspan(words.size());
    if (words[0] >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_RUNTIME) {
      frames.push_back(words[0]);
    } else if (words.size() == WICK_V8_FRAME_WORDS) {
      name_function(words, names, frames);
    } else if (words.size() == WICK_V8_OTHER_CODE_WORDS) {
      frames.push_back(name_other(words[0] & WICK_V8_ADDRESS_MASK, words[1], names));
    } else {
      const bool is_regexp = words[0] == wick_runtime_frame(0, WICK_V8_REGEXP);
      frames.push_back(names.intern(is_regexp ? regexp : unnamed));
    }
  }
}

}  // namespace wick::runtime::v8
