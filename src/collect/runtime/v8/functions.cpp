#include "runtime/v8/functions.hpp"

#include "base/text.hpp"

namespace wick::runtime::v8 {
namespace {

// scope-info.tq: with this many locals, one table takes the place of their names.
constexpr uint64_t locals_for_table = 75;

constexpr uint32_t longest_function_head = 128;

// bytecode-array.tq: InterpreterData.
constexpr uint32_t interpreter_data_bytecode = 8;
constexpr uint32_t interpreter_data_code = 16;

// Node's own modules keep their whole names, since many end alike.
std::string_view short_name(std::string_view file) {
  return file.starts_with("node:") ? file : base_name(file);
}

}  // namespace

std::optional<uint32_t> Functions::check_of(Value shared) const {
  if (heap_.type_of(shared) != v8_.shared_type) return std::nullopt;
  const wick_v8_layout& layout = v8_.walker;
  const uint32_t serial =
      layout.shared_unique_id != 0
          ? heap_.field<uint32_t>(shared, layout.shared_unique_id)
          : heap_.field<uint32_t>(heap_.field(shared, layout.shared_script), layout.script_id);
  return wick_v8_check(heap_.field<uint32_t>(shared, layout.shared_literal_id), serial);
}

// Empty for a function with no name.
std::optional<std::string> Functions::name_of(Value shared) const {
  const Value scope = heap_.field(shared, v8_.shared_name);
  if (heap_.type_of(scope) != v8_.scope_type) {
    // Its bytecode has been flushed, and any inferred name with it.
    auto name = heap_.text(shared, v8_.shared_name);
    return name && !name->empty() ? name : std::nullopt;
  }
  const bool is_top_level = heap_.field<uint32_t>(shared, v8_.walker.shared_literal_id) == 0;
  if (is_top_level) return "";

  // After the locals' names and details come the name, its slot, and the inferred name.
  const uint64_t locals = static_cast<uint32_t>(smi(heap_.field(scope, v8_.scope_local_count)));
  const uint64_t slots = locals + (locals < locals_for_table ? locals : 1);
  const uint64_t offset = v8_.scope_locals + slots * sizeof(Value);
  auto name = heap_.text(scope, offset);
  return name && name->empty() ? heap_.text(scope, offset + 2 * sizeof(Value)) : name;
}

Value Functions::script_object(Value shared) const {
  const Value script = heap_.field(shared, v8_.walker.shared_script);
  const bool is_debugged = heap_.type_of(script) == v8_.debug_info_type;
  return is_debugged ? heap_.field(script, v8_.debug_info_script) : script;
}

Cache::SharedScript Functions::read_script(Value script) {
  if (heap_.type_of(script) != v8_.script_type) return nullptr;
  auto file = Script::read_file(heap_, script);
  if (!file) return nullptr;

  // Not by address, so that a move costs nothing. Each worker thread counts its ids from 0.
  const Key key = {process_, heap_.field<uint32_t>(script, v8_.walker.script_id),
                   heap_.string_length(heap_.field(script, v8_.script_source)),
                   std::hash<std::string>()(*file)};
  if (const auto* known = cache_.script(key)) return *known;
  auto read = std::make_shared<const Script>(heap_, script, std::move(*file));
  return read->has_lines() ? cache_.add(key, std::move(read)) : read;
}

// Baseline code takes the place of a function's data, and keeps it.
Value Functions::data_of(Value shared) const {
  const Value data = heap_.field(shared, v8_.shared_data);
  return heap_.type_of(data) == v8_.code_type ? heap_.field(data, v8_.code_deoptimization) : data;
}

Value Functions::interpreter_of(Value shared) const {
  const Value data = data_of(shared);
  if (heap_.type_of(data) != v8_.interpreter_data_type) return 0;
  return heap_.field(data, interpreter_data_code);
}

Value Functions::bytecode_of(Value shared) const {
  Value data = data_of(shared);
  if (heap_.type_of(data) == v8_.interpreter_data_type) {
    data = heap_.field(data, interpreter_data_bytecode);
  }
  return heap_.type_of(data) == v8_.walker.bytecode_type ? data : 0;
}

// Its rows fit its bytecode, and the last word of its name stands just before the first of them.
bool Functions::is_borne_out(std::string_view name, Value shared,
                             std::span<const PositionRow> rows) const {
  const auto bytecode = heap_.bytes(bytecode_of(shared));
  if (rows.empty() || !bytecode || rows.back().offset >= std::ssize(*bytecode)) return false;
  const auto start = static_cast<uint32_t>(rows.front().position.character);
  const uint32_t before = std::min(start, longest_function_head);
  const auto head = heap_.substring(heap_.field(script_object(shared), v8_.script_source),
                                    start - before, before);
  return head && head->find(name.substr(name.find_last_of(". ") + 1)) != std::string::npos;
}

Function* Functions::find(Value shared, uint32_t check) {
  const Key key = {process_, shared, check, 0};
  if (Function* known = cache_.function(key)) return known;
  if (cache_.is_overfull() || check_of(shared) != check) return nullptr;
  const auto name = name_of(shared);
  const Value source = script_object(shared);
  const Cache::SharedScript script = name ? read_script(source) : nullptr;
  if (!script) return nullptr;

  Function function;
  const std::string_view shown = name->empty() ? "(anonymous)" : std::string_view(*name);
  function.label = {fmt::format("{} ({})", shown, short_name(script->file())), script};
  const auto table = heap_.bytes(heap_.field(bytecode_of(shared), v8_.bytecode_positions));
  const auto rows = decode_positions(table.value_or(""), v8_.position_flags);
  if (!v8_.is_known_release() && !is_borne_out(*name, shared, rows)) return nullptr;
  for (const PositionRow& row : rows)
    function.places.add(row.offset, script->place_of({row.position.character}));
  function.label.start_line = function.places.at(entry_offset).line;
  // The collector may have run meanwhile.
  if (name_of(shared) != name || script_object(shared) != source || check_of(shared) != check)
    return nullptr;
  return &cache_.add(key, std::move(function));
}

Function* Functions::find(Value shared) {
  const auto check = check_of(shared);
  return check ? find(shared, *check) : nullptr;
}

}  // namespace wick::runtime::v8
