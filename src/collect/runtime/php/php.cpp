#include "runtime/php/php.hpp"

#include "runtime/file_facts.hpp"
#include "runtime/php/layout.h"
#include "runtime/text_frames.hpp"

namespace wick::runtime::php {
namespace {

// A loop that calls its handlers is far smaller than one that holds them.
constexpr uint64_t least_threaded_code_bytes = 8 << 10;

// The function reads the current frame, and then its function's file.
void find_fields(const unwind::References& reader, elf::Address globals, wick_php_layout& layout) {
  std::vector<int64_t> fields = reader.fields;
  for (const elf::Address each : reader.variables)
    fields.push_back(static_cast<int64_t>(each - globals));
  const auto least_within = [&](int64_t low, int64_t high) {
    std::ranges::sort(fields);
    const auto found = std::ranges::lower_bound(fields, low);
    return found != fields.end() && *found < high ? static_cast<uint32_t>(*found) : 0;
  };
  layout.function_file = least_within(128, 256);
  layout.globals_frame = least_within(448, 1024);
}

Result<wick_php_layout> describe_build(const elf::ElfFile& file, const elf::Exports& exports,
                                       const elf::Export& loop) {
  if (!exports.find("zend_map_ptr_new"))
    return fail(ErrorKind::Failed, "its PHP is older than 7.4; move to 7.4 or later");
  wick_php_layout layout{.loop = span_of(file, loop)};
  auto globals = exports.find("executor_globals");
  layout.is_threaded = globals ? 0 : 1;
  if (!globals) globals = exports.find("executor_globals_offset");
  if (globals) {
    layout.globals = from_base(file, globals->address);
    find_fields(references_of(file, exports.find("zend_get_executed_filename_ex")),
                layout.is_threaded != 0 ? 0 : globals->address, layout);
  }
  if (layout.globals_frame == 0 || layout.function_file == 0)
    return fail(ErrorKind::Failed, "this PHP does not keep its frames in a way that Wick knows");
  if (loop.size < least_threaded_code_bytes) return layout;
  layout.cold_loop = find_cold_part(file, loop);
  const auto jumps = references_of(file, {{loop.address, 1024}}).indirect_jumps;
  if (!jumps.empty()) layout.dispatch = span_of(file, {jumps.front()}).start;
  return layout;
}

void spell(TextFrame& frame) {
  // A closure's name has its namespace or, from 8.4, its line.
  if (frame.name.find("{closure") != std::string::npos) frame.name = "{closure}";
  if (frame.name.empty()) {
    frame.name = "{main}";
  } else if (!frame.scope.empty()) {
    frame.name = frame.scope + "::" + frame.name;
  }
  if (frame.file.empty()) frame.file = built_in_file;
  if (frame.file.ends_with("eval()'d code") || frame.file == "Command line code")
    frame.file = evaluated_file;
}

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  const auto loop = exports.find("execute_ex");
  if (!loop || !exports.find("zend_execute")) return std::nullopt;
  return sandbox::encode(describe_build(file, exports, *loop));
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  return make_text_image<wick_php_layout>(WICK_RUNTIME_PHP,
                                          {FrameKind::Php, Placement::ByOrder, spell}, facts);
}

}  // namespace wick::runtime::php
