#include "runtime/hotspot/methods.hpp"

#include "runtime/hotspot/compressed.hpp"
#include "runtime/hotspot/spelling.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr size_t max_symbol_bytes = 1024;
constexpr size_t usual_symbol_bytes = 128;
constexpr size_t least_page_bytes = 4096;
constexpr size_t max_line_table_bytes = 256 << 10;
constexpr uint32_t has_line_table = 1;  // in ConstMethod::_flags

struct Symbol {
  std::string text;
  uint16_t hash = 0;
};

std::optional<Symbol> read_symbol(const Memory& memory, const Vm& vm, uint64_t address) {
  const uint16_t body = vm.fields.symbol_body;
  // One read serves for most. It stays within the page, since the next may not be mapped.
  const size_t ahead = std::min(usual_symbol_bytes, least_page_bytes - address % least_page_bytes);
  const auto head = memory.read_bytes(address, std::max<size_t>(body, ahead), max_struct_bytes);
  if (!head) return std::nullopt;
  const size_t length =
      std::min<size_t>(field_of<uint16_t>(*head, vm.fields.symbol_length), max_symbol_bytes);
  auto text = body + length <= head->size() ? head->substr(body, length)
                                            : memory.read_bytes(address + body, length, length);
  // Modified UTF-8 has no NUL.
  if (!text || text->empty() || text->find('\0') != std::string::npos) return std::nullopt;
  return Symbol{std::move(*text), field_of<uint16_t>(*head, vm.layout.symbol_hash)};
}

struct Pool {
  uint64_t address = 0;
  std::string head;
};

std::optional<Symbol> read_entry(const Memory& memory, const Vm& vm, const Pool& pool,
                                 uint16_t index) {
  if (index == 0 || index >= field_of<uint32_t>(pool.head, vm.fields.pool_length)) return {};
  const auto symbol =
      memory.read<uint64_t>(pool.address + vm.fields.pool_bytes + index * sizeof(uint64_t));
  return symbol ? read_symbol(memory, vm, *symbol) : std::nullopt;
}

// Pairs of differences in bytecode index and line, in one byte where they fit, in any order.
uint32_t find_line(ByteReader table, uint32_t wanted, bool skips_zero) {
  uint32_t best_bci = 0;
  uint32_t best_line = 0;
  for (uint32_t bci = 0, line = 0;;) {
    const auto pair = table.read<uint8_t>();
    if (pair == 0) return table.ok() ? best_line : 0;
    bci += pair == 0xff ? read_difference(table, skips_zero) : pair >> 3;
    line += pair == 0xff ? read_difference(table, skips_zero) : pair & 7;
    if (bci == wanted) return table.ok() ? line : 0;
    if (bci < wanted && bci >= best_bci) {
      best_bci = bci;
      best_line = line;
    }
  }
}

struct Lines {
  uint32_t current = 0;
  uint32_t first = 0;  // of the first statement: a class file does not keep the declaration's
};

// The table follows the bytecode, which follows the ConstMethod.
Lines read_lines(const Memory& memory, const Vm& vm, uint64_t const_method, std::string_view head,
                 uint32_t bci) {
  const auto code_bytes = field_of<uint16_t>(head, vm.layout.const_method_code_size);
  const uint64_t start = head.size() + code_bytes;
  const uint64_t end = field_of<uint32_t>(head, vm.fields.const_method_size) * sizeof(uint64_t);
  const bool has_table =
      (field_of<uint8_t>(head, vm.fields.const_method_flags) & has_line_table) != 0;
  if (!has_table || end <= start) return {};
  const auto table = memory.read_bytes(const_method + start, end - start, max_line_table_bytes);
  if (!table) return {};
  const auto line_at = [&](uint32_t wanted) {
    return wanted < code_bytes ? find_line(ByteReader(*table), wanted, vm.fields.numbers_skip_zero)
                               : 0;
  };
  return {line_at(bci), line_at(0)};
}

}  // namespace

std::string symbol_text(const Memory& memory, const Vm& vm, uint64_t symbol) {
  return read_symbol(memory, vm, symbol).value_or(Symbol()).text;
}

std::optional<MethodFrame> read_method(const Memory& memory, const Vm& vm, uint64_t method,
                                       uint32_t bci) {
  const wick_hotspot_layout& layout = vm.layout;
  const uint64_t const_method = memory.read<uint64_t>(method + layout.method_const).value_or(0);
  const auto head = memory.read_bytes(const_method, layout.const_method_bytes, max_struct_bytes);
  if (!head) return std::nullopt;
  Pool pool{field_of<uint64_t>(*head, layout.const_method_pool)};
  pool.head = memory.read_bytes(pool.address, vm.fields.pool_bytes, max_struct_bytes).value_or("");
  const auto holder = field_of<uint64_t>(pool.head, layout.pool_holder);

  const auto name_index = field_of<uint16_t>(*head, layout.const_method_name);
  const auto name = read_entry(memory, vm, pool, name_index);
  if (!name) return std::nullopt;
  const uint16_t file_index =
      vm.fields.source_file_is_in_pool
          ? field_of<uint16_t>(pool.head, vm.fields.source_file_index)
          : memory.read<uint16_t>(holder + vm.fields.source_file_index).value_or(0);
  const auto file = read_entry(memory, vm, pool, file_index);
  const Lines lines = read_lines(memory, vm, const_method, *head, bci);
  // Last, so that a guard that still matches vouches for all that was read before it.
  const uint64_t class_symbol = memory.read<uint64_t>(holder + layout.class_name).value_or(0);
  const auto class_name = read_symbol(memory, vm, class_symbol);
  if (!class_name) return std::nullopt;
  return MethodFrame{{.name = format_method(class_name->text, name->text),
                      .file = file ? from_java_utf8(file->text) : "",
                      .line = lines.current,
                      .start_line = lines.first,
                      .kind = FrameKind::Java},
                     wick_hotspot_method_guard(class_symbol, class_name->hash, name_index)};
}

}  // namespace wick::runtime::hotspot
