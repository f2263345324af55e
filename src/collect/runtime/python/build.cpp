#include "runtime/python/build.hpp"

#include "runtime/file_facts.hpp"
#include "runtime/python/debug_offsets.hpp"

namespace wick::runtime::python {
namespace {

constexpr int oldest_minor = 8;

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
  build.layout.interpreters += from_base(file, state->address);
  build.layout.text = find_text(file);
  build.layout.loop = span_of(file, *loop);
  if (const auto entry = exports.find("_PyJIT_Entry"))
    build.layout.jit_entry = span_of(file, *entry);
  build.layout.jit_is_frameless = build.minor == 13 ? 1 : 0;
  build.layout.cold_loop = find_cold_part(file, *loop);
  return build;
}

}  // namespace wick::runtime::python
