#include "elf/go_table.hpp"

#include <algorithm>

namespace wick::elf {
namespace {

constexpr uint64_t go_lookup_budget = 8 << 20;
constexpr size_t max_go_frames = 64;
constexpr uint64_t max_go_name_bytes = 4096;
constexpr uint32_t pcdata_inline_index = 2;
constexpr uint32_t funcdata_inline_tree = 3;

ByteReader slice(PagedReader& reader, GoModule::Table table, uint64_t at, uint64_t size) {
  if (at >= table.size) return {};
  return ByteReader(reader.bytes(table.offset + at, std::min(size, table.size - at)));
}

std::string text_at(PagedReader& reader, GoModule::Table table, uint64_t at) {
  for (const uint64_t size : {uint64_t{128}, max_go_name_bytes}) {
    ByteReader bytes = slice(reader, table, at, size);
    ByteReader whole = bytes;
    if (const std::string_view text = whole.c_string(); whole.ok()) return std::string(text);
    if (size < max_go_name_bytes) continue;
    const auto cut = bytes.bytes(bytes.remaining());
    return {cut.begin(), cut.end()};
  }
  return {};
}

}  // namespace

std::optional<GoTable> GoTable::open(const ElfFile& file) {
  const auto module = find_go_module(file);
  return module ? std::optional(GoTable(file, *module)) : std::nullopt;
}

std::optional<GoTable::IndexEntry> GoTable::index_entry(PagedReader& reader, uint64_t index) const {
  const bool wide = module_.format == GoFormat::Go116;
  const uint64_t size = wide ? 16 : 8;
  ByteReader bytes = slice(reader, module_.functions, index * size, size);
  const IndexEntry entry =
      wide ? bytes.read<IndexEntry>()
           : IndexEntry{module_.text + bytes.read<uint32_t>(), bytes.read<uint32_t>()};
  return bytes.ok() ? std::optional(entry) : std::nullopt;
}

// Reads a runtime._func and the two arrays that follow it.
std::optional<GoFunction> GoTable::function(PagedReader& reader, uint64_t index) const {
  const auto here = index_entry(reader, index);
  const auto next = index_entry(reader, index + 1);
  if (!here || !next || here->entry >= next->entry) return std::nullopt;
  const bool wide = module_.format == GoFormat::Go116;
  ByteReader record = slice(reader, module_.functions, here->record, 160);
  GoFunction found{.entry = wide ? record.read<uint64_t>() : module_.text + record.read<uint32_t>(),
                   .end = next->entry,
                   .name = record.read<uint32_t>()};
  record.skip(8);  // args, deferreturn
  found.sp_deltas = record.read<uint32_t>();
  found.files = record.read<uint32_t>();
  found.lines = record.read<uint32_t>();
  const auto table_count = record.read<uint32_t>();
  found.unit = record.read<uint32_t>();
  if (module_.format == GoFormat::Go120) found.start_line = record.read<uint32_t>();
  const auto [id, flags, padding, data_count] = record.read<std::array<uint8_t, 4>>();
  if (!record.ok() || found.entry != here->entry) return std::nullopt;
  found.id = id;
  found.flags = flags;
  if (table_count <= pcdata_inline_index || data_count <= funcdata_inline_tree) return found;

  ByteReader tables(record.bytes(uint64_t{table_count} * 4));
  tables.skip(pcdata_inline_index * 4);
  found.inline_indexes = tables.read<uint32_t>();
  if (wide) record.skip((here->record + record.position()) % 8);
  record.skip(funcdata_inline_tree * (wide ? 8 : 4));
  const uint64_t tree = wide ? record.read<uint64_t>() : record.read<uint32_t>();
  if (record.ok() && tree != (wide ? 0 : UINT32_MAX)) found.inline_tree = tree;
  return found;
}

void GoTable::for_each_function(PagedReader& reader, Address begin, Address end,
                                const std::function<void(const GoFunction&)>& visit) const {
  const uint64_t before = count_up_to(module_.function_count, begin, [&](uint64_t index) {
    const auto found = index_entry(reader, index);
    return found ? std::optional(found->entry) : std::nullopt;
  });
  for (uint64_t index = before - std::min<uint64_t>(before, 1);
       index < module_.function_count && !reader.exhausted(); ++index) {
    if (!index_entry(reader, index)) break;
    const auto found = function(reader, index);
    if (found && found->entry >= end) break;
    if (found && found->end > begin) visit(*found);
  }
}

std::optional<GoFunction> GoTable::function_at(PagedReader& reader, Address address) const {
  std::optional<GoFunction> found;
  for_each_function(reader, address, address + 1, [&](const GoFunction& one) { found = one; });
  return found;
}

std::string GoTable::name_of(PagedReader& reader, const GoFunction& function) const {
  return text_at(reader, module_.names, function.name);
}

void GoTable::for_each_value(PagedReader& reader, const GoFunction& function, uint32_t table,
                             const ValueVisitor& visit) const {
  constexpr size_t max_pair_bytes = 10;
  uint64_t position = table;
  uint32_t value = UINT32_MAX;
  for (Address address = function.entry; table != 0 && address < function.end;) {
    // Copied, because `visit` may read too.
    std::array<uint8_t, 128> buffer{};
    ByteReader source = slice(reader, module_.pc_values, position, buffer.size());
    const size_t size = source.remaining();
    std::ranges::copy(source.bytes(size), buffer.begin());
    ByteReader pairs{std::span<const uint8_t>(buffer).first(size)};
    do {
      const auto change = static_cast<uint32_t>(pairs.uleb128());
      if (change == 0 && address != function.entry) return;
      const uint64_t length = (pairs.uleb128() & UINT32_MAX) * module_.instruction_alignment;
      if (!pairs.ok() || length > function.end - address) return;
      value += (change >> 1) ^ (0 - (change & 1));
      if (length > 0 && !visit(address, address + length, static_cast<int32_t>(value))) return;
      address += length;
    } while (pairs.remaining() >= max_pair_bytes);
    position += pairs.position();
  }
}

int32_t GoTable::value_at(PagedReader& reader, const GoFunction& function, uint32_t table,
                          Address address) const {
  int32_t found = -1;
  for_each_value(reader, function, table, [&](Address, Address end, int32_t value) {
    if (address < end) found = value;
    return address >= end;
  });
  return found;
}

GoFrame GoTable::position_at(PagedReader& reader, const GoFunction& function,
                             Address address) const {
  GoFrame frame;
  const int32_t number = value_at(reader, function, function.files, address);
  if (number < 0) return frame;
  ByteReader entry = slice(reader, module_.unit_files, (uint64_t{function.unit} + number) * 4, 4);
  const auto name = entry.read<uint32_t>();
  if (entry.ok()) frame.file = text_at(reader, module_.files, name);
  frame.line = std::max(0, value_at(reader, function, function.lines, address));
  return frame;
}

// Reads a runtime.inlinedCall, and checks it well enough to tell a wrong `base`.
std::optional<GoTable::InlinedCall> GoTable::inlined_call(PagedReader& reader,
                                                          const GoFunction& function, Address base,
                                                          int32_t index) const {
  const bool compact = module_.format == GoFormat::Go120;
  const auto tree = file_->offset_of(base + function.inline_tree.value_or(0));
  if (!function.inline_tree || !tree) return std::nullopt;
  const uint64_t entry = static_cast<uint64_t>(*tree) + uint64_t{compact ? 16U : 20U} * index;
  const auto fields = reader.read<std::array<uint32_t, 2>>(entry + (compact ? 4 : 12));
  if (!fields) return std::nullopt;
  const InlinedCall call{(*fields)[0], (*fields)[1],
                         compact ? reader.read<uint32_t>(entry + 12).value_or(0) : 0};
  if (call.parent_offset >= function.end - function.entry) return std::nullopt;
  ByteReader edge = slice(reader, module_.names, uint64_t{call.name} - 1, 2);
  const auto [previous, first] = edge.read<std::array<char, 2>>();
  return call.name == 0 || (previous == 0 && first != 0) ? std::optional(call) : std::nullopt;
}

// The candidate under which the first inline trees make sense, or 0.
Address GoTable::find_function_data() const {
  constexpr size_t wanted_trees = 8;
  if (module_.format == GoFormat::Go116) return 0;
  PagedReader reader(*file_, go_lookup_budget);
  std::vector<GoFunction> samples;
  for (uint64_t index = 0; index < module_.function_count && !reader.exhausted(); ++index) {
    const auto found = function(reader, index);
    if (found && found->inline_tree) samples.push_back(*found);
    if (samples.size() == wanted_trees) break;
  }
  for (const Address base : module_.function_data_candidates) {
    const auto sound = std::ranges::count_if(samples, [&](const GoFunction& sample) {
      const auto call = inlined_call(reader, sample, base, 0);
      return call && call->name != 0;
    });
    if (2 * static_cast<size_t>(sound) > samples.size()) return base;
  }
  return 0;
}

std::vector<GoInlinedFrame> GoTable::inlined_at(PagedReader& reader, const GoFunction& function,
                                                Address address) {
  if (!function_data_) function_data_ = find_function_data();
  std::vector<GoInlinedFrame> frames;
  int32_t index = value_at(reader, function, function.inline_indexes, address);
  while (index >= 0 && frames.size() + 1 < max_go_frames) {
    const auto call = inlined_call(reader, function, *function_data_, index);
    if (!call) break;
    address = function.entry + call->parent_offset;
    frames.push_back({text_at(reader, module_.names, call->name), address, call->start_line});
    const int32_t parent = value_at(reader, function, function.inline_indexes, address);
    if (parent >= index) break;
    index = parent;
  }
  return frames;
}

std::vector<GoFrame> GoTable::frames_at(Address address) {
  PagedReader reader(*file_, go_lookup_budget);
  const auto found = function_at(reader, address);
  if (!found) return {};

  std::vector<GoFrame> frames;
  for (GoInlinedFrame& inlined : inlined_at(reader, *found, address)) {
    frames.push_back(position_at(reader, *found, address));
    frames.back().name = std::move(inlined.name);
    frames.back().start_line = inlined.start_line;
    address = inlined.call;
  }
  // Inside an inlined call that could not be followed, the position is not this function's.
  const bool followed = value_at(reader, *found, found->inline_indexes, address) < 0;
  frames.push_back(followed ? position_at(reader, *found, address) : GoFrame{});
  frames.back().name = name_of(reader, *found);
  frames.back().start_line = found->start_line;
  if (std::ranges::any_of(frames, &std::string::empty, &GoFrame::name)) return {};
  return frames;
}

}  // namespace wick::elf
