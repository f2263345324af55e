#include "runtime/python/build.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/byte_reader.hpp"
#include "elf/eh_frame.hpp"
#include "runtime/python/debug_offsets.hpp"

namespace wick::runtime::python {
namespace {

constexpr int oldest_minor = 8;
constexpr uint64_t max_loop_bytes = 1 << 20;
constexpr int max_cold_candidates = 256;

template <typename T>
std::optional<T> read_exported(const elf::ElfFile& file, const elf::Exports& exports,
                               std::string_view name) {
  const auto symbol = exports.find(name);
  const auto offset = symbol ? file.offset_of(symbol->address) : std::nullopt;
  if (!offset) return std::nullopt;
  const auto bytes = file.read(static_cast<uint64_t>(*offset), sizeof(T), sizeof(T));
  if (!bytes) return std::nullopt;
  T value{};
  std::memcpy(&value, bytes->data(), sizeof value);
  return value;
}

// 0 for a version before 3.8. Only 3.11 and later state theirs; each before added a function.
int find_minor(const elf::ElfFile& file, const elf::Exports& exports) {
  if (const auto version = read_exported<uint32_t>(file, exports, "Py_Version")) {
    return static_cast<int>(*version >> 16) - 0x300;
  }
  if (exports.find("PyAIter_Check")) return 10;
  if (exports.find("PyCMethod_New")) return 9;
  return exports.find("PyCode_NewWithPosOnlyArgs") ? 8 : 0;
}

// From the headers of 3.8 to 3.10.
void use_frame_objects(Build& build) {
  const bool counts_bytes = build.minor < 10;
  build.layout = {
      .interpreters = 32,
      .anchor = WICK_PYTHON_BY_COUNT,
      .interpreter_threads = 8,
      .thread_next = 8,
      .thread_interpreter = 16,
      .thread_id = 176,
      .thread_frame = 24,
      .frame_previous = 24,
      .frame_code = 32,
      .frame_instruction = counts_bytes ? 104U : 96U,
      .frame_globals = 48,
      .instruction_shift = counts_bytes ? 0U : 1U,
      .code_first_line = 40,
      .code_filename = 104,
      .text_length = 16,
      .text_ascii = 48,
  };
  build.text_wide = 72;
  build.code_line_table = 120;
}

// From the headers of 3.11 and 3.12.
void use_cframes(Build& build) {
  const auto either = [&](uint32_t in_3_11, uint32_t in_3_12) {
    return build.minor == 11 ? in_3_11 : in_3_12;
  };
  build.layout = {
      .interpreters = 40,
      .anchor = either(WICK_PYTHON_BY_CFRAME, WICK_PYTHON_BY_ENTRY_FRAME),
      .interpreter_threads = either(16, 72),
      .thread_next = 8,
      .thread_interpreter = 16,
      .thread_id = either(152, 136),
      .thread_frame = 56,
      .has_cframe = 1,
      .cframe_frame = either(8, 0),
      .cframe_previous = either(16, 8),
      .frame_previous = either(48, 8),
      .frame_code = either(32, 0),
      .frame_instruction = 56,
      .frame_flag = either(68, 70),
      .code_first_line = either(72, 68),
      .code_filename = 112,
      .code_bytecode = either(184, 192),
      .text_length = 16,
      .text_ascii = either(48, 40),
  };
  build.text_wide = either(72, 56);
  build.code_line_table = 136;
}

wick_python_span span_of(const elf::ElfFile& file, elf::Address start, uint64_t size) {
  const auto offset = file.offset_of(start);
  if (!offset) return {};
  return {static_cast<uint32_t>(*offset), static_cast<uint32_t>(size)};
}

// How far the long jump at `at` leads from there. x86-64 is not decoded, so a few are imagined.
std::optional<int64_t> jump_distance(uint16_t machine, std::span<const uint8_t> code, size_t at) {
  if (machine == EM_AARCH64) {
    const auto word = at % 4 == 0 ? ByteReader(code.subspan(at)).read<uint32_t>() : 0;
    if (word >> 26 != 5) return std::nullopt;
    return static_cast<int32_t>(word << 6) >> 4;
  }
  if (code[at] != 0xe9 && (code[at - 1] != 0x0f || (code[at] & 0xf0) != 0x80)) return std::nullopt;
  return int64_t{5} + ByteReader(code.subspan(at + 1)).read<int32_t>();
}

// Where the function's long jumps lead outside it.
std::vector<elf::Address> find_exits(const elf::ElfFile& file, const elf::Export& function) {
  const wick_python_span span = span_of(file, function.address, function.size);
  const auto code = file.read(span.start, span.size, max_loop_bytes);
  std::vector<elf::Address> targets;
  for (size_t at = 1; code && at + 5 <= code->size(); ++at) {
    const auto distance = jump_distance(file.machine(), *code, at);
    if (!distance) continue;
    const elf::Address target = function.address + at + *distance;
    if (target - function.address >= function.size && file.offset_of(target)) {
      targets.push_back(target);
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

// A stripped file has no name for the cold part, but no other function is entered in many places.
wick_python_span find_cold_part(const elf::ElfFile& file, const elf::Export& function) {
  const std::vector<elf::Address> exits = find_exits(file, function);
  elf::EhFrame functions(file);
  wick_python_span cold{};
  ptrdiff_t most_entries = 2;
  auto next = exits.begin();
  for (int tried = 0; next != exits.end() && tried < max_cold_candidates; ++tried) {
    const auto first = next++;
    functions.for_each(*first, *first + 1, [&](const elf::Fde& candidate) {
      next = std::lower_bound(next, exits.end(), candidate.end);
      if (next - first <= most_entries) return;
      most_entries = next - first;
      cold = span_of(file, candidate.start, candidate.end - candidate.start);
    });
  }
  return cold;
}

// BOLT adds a segment of code to those that the linker made.
wick_python_span find_text(const elf::ElfFile& file) {
  const uint64_t bias = elf::bias_from_base(file, 0);
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
    start = std::min(start, segment.address + bias);
    end = std::max(end, segment.address + bias + segment.file_size);
  }
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)};
}

}  // namespace

bool Build::is_sound() const {
  return minor >= oldest_minor && text_kind_bit <= 8 && layout.anchor <= WICK_PYTHON_BY_ENTRY_FRAME;
}

Failure refusal(const Build& build, std::string_view reason) {
  const char* remedy =
      build.minor >= 12 ? "; start it with PYTHONPERFSUPPORT=1 for a perf map" : "";
  return fail(ErrorKind::Failed, "this Python 3.{} {}{}", build.minor, reason, remedy);
}

Result<Build> describe_build(const elf::ElfFile& file, const elf::Exports& exports) {
  Build build{.minor = find_minor(file, exports)};
  if (build.minor < oldest_minor) {
    return fail(ErrorKind::Failed, "its Python is older than 3.{0}; move to 3.{0} or later",
                oldest_minor);
  }
  if (build.minor <= 10) use_frame_objects(build);
  if (build.minor == 11 || build.minor == 12) use_cframes(build);
  const auto state = exports.find("_PyRuntime");
  const auto loop = exports.find("_PyEval_EvalFrameDefault");
  const auto table = read_exported<DebugOffsets>(file, exports, "_PyRuntime");
  if (!state || !loop || (build.minor >= 13 && !(table && use_debug_offsets(build, *table)))) {
    return refusal(build, "does not describe its state in a way that Wick knows");
  }
  build.layout.interpreters += elf::bias_from_base(file, 0) + state->address;
  build.layout.text = find_text(file);
  build.layout.loop = span_of(file, loop->address, loop->size);
  if (const auto entry = exports.find("_PyJIT_Entry"))
    build.layout.jit_entry = span_of(file, entry->address, entry->size);
  build.layout.cold_loop = find_cold_part(file, *loop);
  return build;
}

}  // namespace wick::runtime::python
