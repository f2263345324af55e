#include "runtime/python/live_check.hpp"

#include "runtime/python/line_table.hpp"

namespace wick::runtime::python {
namespace {

constexpr int max_checked_threads = 16;
constexpr int max_checked_frames = 1024;
// A frame may return while it is read.
constexpr int max_check_attempts = 8;

// Its texts can be read, and both its instruction and its table of lines fit its bytecode.
bool is_sound_frame(Objects& objects, uint64_t frame) {
  const Build& build = objects.build();
  const wick_python_layout& layout = build.layout;
  const uint64_t code = objects.word(frame + layout.frame_code) & ~uint64_t{7};
  const uint64_t size = 2 * objects.word(code + build.bytes_size);
  const uint64_t offset =
      objects.word(frame + layout.frame_instruction) - code - layout.code_bytecode;
  const auto table = objects.bytes(objects.word(code + build.code_line_table));
  return objects.type_name(code) == "code" &&
         objects.text(objects.word(code + layout.code_filename)) &&
         objects.text(objects.word(code + layout.code_filename + 16)) &&
         (offset < size || layout.frame_bytecode_copy != 0) && table &&
         bytes_located_by(*table) == size;
}

// Nothing if it has no Python frame.
std::optional<bool> is_sound_thread(Objects& objects, uint64_t thread, uint64_t interpreter) {
  const wick_python_layout& layout = objects.build().layout;
  uint64_t frame = objects.word(thread + layout.thread_frame);
  std::optional<bool> is_sound;
  bool is_anchored = false;
  for (int i = 0; frame != 0 && i < max_checked_frames; ++i) {
    is_anchored =
        static_cast<uint8_t>(objects.word(frame + layout.frame_flag)) >= WICK_PYTHON_ENTRY_OWNER;
    if (!is_anchored) is_sound = is_sound_frame(objects, frame);
    if (is_sound == false) return false;
    frame = objects.word(frame + layout.frame_previous);
  }
  if (!is_sound) return std::nullopt;
  // A pthread_t is an address.
  return (is_anchored || frame != 0) &&
         objects.word(thread + layout.thread_interpreter) == interpreter &&
         objects.memory().read<uint8_t>(objects.word(thread + layout.thread_id));
}

}  // namespace

Result<> check_layout(Objects& objects, uint64_t base) {
  const wick_python_layout& layout = objects.build().layout;
  int failures = 0;
  for (int attempt = 0; attempt < max_check_attempts; ++attempt) {
    const uint64_t interpreter = objects.word(base + layout.interpreters);
    uint64_t thread = objects.word(interpreter + layout.interpreter_threads);
    bool has_failed = false;
    for (int i = 0; thread != 0 && i < max_checked_threads; ++i) {
      const auto is_sound = is_sound_thread(objects, thread, interpreter);
      if (is_sound == true) return {};
      has_failed |= is_sound.has_value();
      thread = objects.word(thread + layout.thread_next);
    }
    failures += has_failed ? 1 : 0;
  }
  if (failures < max_check_attempts)
    return fail(ErrorKind::Unavailable, "its Python is running no code that Wick can check");
  return refusal(objects.build(), "has frames that do not agree with its description of them");
}

}  // namespace wick::runtime::python
