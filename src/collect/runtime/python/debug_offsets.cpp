#include "runtime/python/debug_offsets.hpp"

#include <cstring>

namespace wick::runtime::python {
namespace {

// Positions that no release has changed.
enum Opening : size_t { FreeThreaded = 2, Interpreters = 5, NextInterpreter = 8, Threads = 9 };

// No struct has more numbers that are read.
constexpr size_t longest_group = 11;

}  // namespace

bool use_debug_offsets(Build& build, const DebugOffsets& table) {
  if (std::memcmp(table.data(), "xdebugpy", 8) != 0) return false;
  const auto at = [&](size_t index) { return static_cast<uint32_t>(table.at(index)); };
  // Each struct's numbers start with its size. 0 if there is none with that shape.
  const auto group_after = [&](size_t previous, auto has_shape) -> size_t {
    for (size_t i = previous + 1; previous != 0 && i + longest_group < table.size(); ++i) {
      if (has_shape(i)) return i;
    }
    return 0;
  };
  const auto adjoin = [&](size_t i) { return at(i + 1) == at(i) + 8; };
  // prev, next, interp, current_frame
  const size_t thread = group_after(
      Threads, [&](size_t i) { return at(i + 1) == 0 && adjoin(i + 1) && adjoin(i + 2); });
  // previous, executable, instr_ptr, localsplus, owner, stackpointer, tlbc_index
  const size_t frame = group_after(thread, [&](size_t i) {
    return at(i + 1) == 8 && at(i + 2) == 0 && at(i + 3) < at(i + 5) && at(i + 5) < at(i + 4);
  });
  // filename, name, qualname, linetable, firstlineno, three more, co_code_adaptive, co_tlbc
  const size_t code = group_after(frame, [&](size_t i) {
    return adjoin(i + 1) && adjoin(i + 2) && at(i + 5) < at(i + 1) && at(i + 9) > at(i + 4);
  });
  // ob_type
  const size_t object =
      group_after(code == 0 ? 0 : code + 9, [&](size_t i) { return at(i) == at(i + 1) + 8; });
  // ob_size, ob_sval; and then a string's size, state, length and ASCII header
  const size_t bytes = group_after(object, [&](size_t i) {
    const uint32_t header = at(object);
    return at(i + 1) == header && at(i + 2) == header + 16 && at(i + 4) == header + 16 &&
           at(i + 5) == header;
  });
  if (bytes == 0) return false;

  // Of a thread's neighbouring fields, thread_id and native_thread_id lie furthest in.
  uint32_t thread_id = 0;
  for (size_t i = thread + 5; i + 1 < frame; ++i) {
    if (adjoin(i)) thread_id = std::max(thread_id, at(i));
  }
  const bool copies_bytecode = at(FreeThreaded) != 0 && build.minor >= 14;
  build.layout = {
      .interpreters = at(Interpreters),
      .anchor = WICK_PYTHON_BY_ENTRY_FRAME,
      .interpreter_next = at(NextInterpreter),
      .interpreter_threads = at(Threads),
      .thread_next = at(thread + 2),
      .thread_interpreter = at(thread + 3),
      .thread_id = thread_id,
      .thread_frame = at(thread + 4),
      .frame_previous = at(frame + 1),
      .frame_code = at(frame + 2),
      .frame_instruction = at(frame + 3),
      .frame_flag = at(frame + 5),
      .frame_bytecode_copy = copies_bytecode ? at(frame + 7) : 0,
      .code_first_line = at(code + 5),
      .code_filename = at(code + 1),
      .code_bytecode = at(code + 9),
      .code_bytecode_copies = copies_bytecode ? at(code + 10) : 0,
      .text_length = at(bytes + 5),
      .text_ascii = at(bytes + 6),
  };
  build.object_type = at(object + 1);
  build.bytes_size = at(bytes + 1);
  build.bytes_data = at(bytes + 2);
  build.type_name = build.bytes_size + 8;  // both follow a PyVarObject
  build.text_state = at(bytes + 4);
  build.text_kind_bit = copies_bytecode ? 8 : 2;  // `interned` grew to a byte
  build.text_wide = build.layout.text_ascii + 16;
  build.code_line_table = at(code + 4);
  return thread_id != 0;
}

}  // namespace wick::runtime::python
