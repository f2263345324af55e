#include "runtime/python/code_names.hpp"

#include "base/text.hpp"
#include "runtime/python/line_table.hpp"
#include "runtime/text_frames.hpp"

namespace wick::runtime::python {
namespace {

constexpr size_t max_kept_code_bytes = 4096;

uint64_t check_of(const CodeFrame& frame) {
  return frame.check_and_offset >> WICK_PYTHON_INSTRUCTION_BITS;
}

}  // namespace

std::optional<uint64_t> CodeNames::name(const CodeFrame& frame, Objects& objects, Methods& methods,
                                        NamePool& names) {
  if (check_of(frame) == 0) return std::nullopt;
  const Key frame_key = {frame.code, frame.check_and_offset};
  if (const uint64_t* word = words_.find(frame_key)) return *word;

  const Key code_key = {frame.code, check_of(frame)};
  std::optional<Code> fresh;
  const Code* code = codes_.find(code_key);
  if (code == nullptr) {
    fresh = read(frame, objects, methods);
    if (!fresh) return std::nullopt;
    code = &*fresh;
    if (code->name.size() + code->file.size() + code->line_table.size() <= max_kept_code_bytes) {
      codes_.insert(code_key, *code);
    }
  }
  if (code->name.empty()) return words_.insert(frame_key, hidden);
  const auto [line, column] =
      find_position(objects.build().minor, code->line_table, code->first_line,
                    frame.check_and_offset & WICK_PYTHON_INSTRUCTION_MASK);
  return words_.insert(frame_key, names.intern({.name = code->name,
                                                .file = code->file,
                                                .line = line,
                                                .start_line = code->first_line,
                                                .column = column,
                                                .kind = FrameKind::Python}));
}

std::optional<CodeNames::Code> CodeNames::read(const CodeFrame& frame, Objects& objects,
                                               Methods& methods) {
  const Build& build = objects.build();
  if (objects.type_name(frame.code) != "code") return std::nullopt;
  const auto texts =
      objects.memory().read<std::array<uint64_t, 3>>(frame.code + build.layout.code_filename);
  if (!texts) return std::nullopt;
  auto file = objects.text((*texts)[0]);
  auto name = objects.text((*texts)[build.has_qualified_names() ? 2 : 1]);
  auto line_table = objects.bytes(objects.word(frame.code + build.code_line_table));
  const auto first_line =
      objects.memory().read<uint32_t>(frame.code + build.layout.code_first_line);
  // Checked last, so that it also covers the time that the reads took.
  if (!file || !name || !first_line || objects.check(frame.code) != check_of(frame)) {
    return std::nullopt;
  }
  // From 3.13, _Py_InitCleanup stands between a class's caller and its __init__.
  if (*file == "__init__" && *name == "__init__") return Code();

  if (!build.has_qualified_names() && !name->starts_with('<')) {
    // A decorator's wrapper may have taken the name of what it wraps.
    const auto qualified = methods.qualified_name(frame.code, (*texts)[1], frame.globals);
    if (qualified && qualified->ends_with("." + *name)) name = qualified;
  }
  const uint32_t line = line_table ? *first_line : 0;
  std::string shown = name_in_file(*name, *file);
  return Code{std::move(shown), std::move(*file), std::move(line_table).value_or(""), line};
}

}  // namespace wick::runtime::python
