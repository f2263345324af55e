#include "runtime/beam/modules.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "runtime/beam/names.hpp"

namespace wick::runtime::beam {
namespace {

constexpr uint64_t max_entries = 1 << 16;
constexpr size_t max_unloaded = 1024;
constexpr size_t max_file_name_characters = 512;
// Code that has changed hands may do so twice between two looks, so it must first prove lasting.
constexpr Duration reuse_doubt = std::chrono::seconds(2);
constexpr Duration lasting = 2 * reuse_doubt;
// No sample waits longer to be named.
constexpr Duration unloaded_lifetime = std::chrono::seconds(40);

// BeamCodeHeader gains fields between these and its list of functions.
constexpr uint64_t header_lines = 72;
constexpr uint64_t header_words = 32;
// ErtsCodeInfo
constexpr uint64_t function_name = 16;

struct LineTable {
  uint64_t files;
  uint32_t place_bytes, unused;
  uint64_t places;
  // Then, for each function, where its addresses begin in one long list.
};

// The index of the last of `count` sorted addresses that is not above `address`.
std::optional<uint64_t> search(const Memory& memory, uint64_t list, uint64_t count,
                               uint64_t address) {
  const auto indexes = std::views::iota(uint64_t{0}, std::min(count, max_entries));
  const auto after = std::ranges::partition_point(
      indexes, [&](uint64_t i) { return memory.word(list + 8 * i) <= address; });
  return after == indexes.begin() ? std::nullopt : std::optional(after - indexes.begin() - 1);
}

// A list of small integers.
std::string read_characters(const Memory& memory, uint64_t term) {
  std::string text;
  for (size_t i = 0; term % 4 == 1 && i < max_file_name_characters; ++i) {
    const auto cell = memory.read<std::array<uint64_t, 2>>(term & ~uint64_t{7});
    if (!cell) return {};
    append_utf8(text, static_cast<uint32_t>((*cell)[0] >> 4));
    term = (*cell)[1];
  }
  return text;
}

bool is_in_order(std::span<const std::array<uint64_t, 2>> ranges) {
  uint64_t last = 1;
  return std::ranges::all_of(ranges, [&](const auto& range) {
    return std::exchange(last, range[1]) <= range[0] && range[0] <= range[1];
  });
}

struct Place {
  uint64_t file = 0;  // where its term is
  uint32_t line = 0;
  uint32_t first_line = 0;
};

Place find_place(const Memory& memory, uint64_t table_address, uint64_t function,
                 uint64_t address) {
  const auto table = memory.read<LineTable>(table_address);
  const uint64_t lists = table_address + sizeof(LineTable);
  const auto own = memory.read<std::array<uint64_t, 2>>(lists + 8 * function);
  if (!table || !own || (*own)[0] >= (*own)[1]) return {};
  const uint64_t first = ((*own)[0] - memory.word(lists)) / 8;
  const auto place = [&](uint64_t index) -> uint32_t {
    const uint64_t at = table->places + table->place_bytes * (first + index);
    return table->place_bytes == 2 ? memory.read<uint16_t>(at).value_or(0)
                                   : memory.read<uint32_t>(at).value_or(0);
  };
  const uint32_t head = place(0);
  const uint32_t here =
      place(search(memory, (*own)[0], ((*own)[1] - (*own)[0]) / 8, address).value_or(0));
  // A macro's lines are in another file.
  const uint32_t line = here != 0 && here >> 24 == head >> 24 ? here : head;
  return {table->files + uint64_t{8} * (head >> 24), line & 0xffffff, head & 0xffffff};
}

}  // namespace

// A module that has been purged is still in the older lists, and in the newest with no size.
Modules::Ranges Modules::read_ranges(const CodeLists& lists) const {
  Ranges found;
  std::vector<std::array<uint64_t, 2>> ranges;
  for (const CodeList& list : lists) {
    ranges.resize(std::min(list.count, max_entries));
    const std::span bytes(reinterpret_cast<uint8_t*>(ranges.data()), 16 * ranges.size());
    // One of them may be half written, or freed.
    if (!process_.memory.read(list.ranges, bytes) || !is_in_order(ranges)) continue;
    for (const auto& [start, end] : ranges) {
      if (end > start) found.ends[start] = std::max(found.ends[start], end);
      if (end == start) found.purged.push_back(start);
    }
  }
  return found;
}

void Modules::catch_up(SteadyTime taken) {
  if (taken < read_at_) return;
  read_at_ = steady_now();
  auto lists = process_.memory.read<CodeLists>(process_.base + tables_.code);
  is_current_ = lists.has_value();
  if (!lists) return;
  for (CodeList& list : *lists) list.last_found = 0;
  const bool is_changed = std::exchange(lists_, *lists) != *lists;
  // After a purge the lists may come round to the same.
  if (!is_changed && (unloaded_.empty() || unloaded_.back().doubtful_until < read_at_)) return;

  const auto [ends, purged] = read_ranges(lists_);
  if (ends.empty()) {
    lists_ = {};
    return;
  }
  std::erase_if(unloaded_, [&](const Unloaded& each) {
    return read_at_ - each.doubtful_until > unloaded_lifetime;
  });
  for (const uint64_t start : purged) {
    const auto successor = ends.find(start);
    if (is_changed && successor != ends.end()) doubt(start, successor->second);
  }
  for (auto known = modules_.begin(); known != modules_.end();) {
    auto& [start, module] = *known;
    const auto found = ends.find(start);
    // A compiler changes the lists all the time, so what has lasted is checked only when needed.
    module.is_unchecked = module.serial != 0 && read_at_ - module.first_seen > lasting;
    const bool is_same =
        found != ends.end() && found->second == module.end &&
        (module.serial == 0 || module.is_unchecked || read_checksum(start) == module.checksum);
    if (!is_same) doubt(start, module.end);
    known = is_same ? std::next(known) : modules_.erase(known);
  }
  if (unloaded_.size() > max_unloaded) unloaded_ = {{0, UINT64_MAX, read_at_ + reuse_doubt}};
  for (const auto& [start, end] : ends) modules_.try_emplace(start, Module{end});
}

void Modules::doubt(uint64_t start, uint64_t end) {
  std::erase_if(unloaded_,
                [&](const auto& each) { return each.start == start && each.end <= end; });
  unloaded_.push_back({start, end, read_at_ + reuse_doubt});
}

// The first of the module's own addresses that is followed by a greater one begins its functions.
bool Modules::open(uint64_t start, Module& module) {
  const auto header = process_.memory.read<std::array<uint64_t, header_words>>(start);
  if (!header || (*header)[0] > max_entries) return false;
  for (size_t i = header_lines / 8 + 1; i + 1 < header_words; ++i) {
    const uint64_t list_end = start + 8 * (i + (*header)[0] + 1);
    // Its code follows the list.
    if ((*header)[i] - list_end > 256 || (*header)[i + 1] <= (*header)[i] ||
        (*header)[i + 1] > module.end)
      continue;
    module.functions = start + 8 * i;
    module.checksum = read_checksum(start);
    module.serial = ++serials_;
    return true;
  }
  return false;
}

// The header has its sizes and its literals, and its first function has its name.
std::array<uint64_t, 2> Modules::read_checksum(uint64_t start) const {
  const Memory& memory = process_.memory;
  const auto header = memory.read<std::array<uint64_t, header_words>>(start);
  if (!header) return {};
  const uint64_t functions = modules_.at(start).functions;
  return {BytesHash()(*header), memory.word(memory.word(functions) + function_name)};
}

std::optional<uint64_t> Modules::read_frame(uint64_t start, const Module& module, uint64_t address,
                                            NamePool& names) {
  const Memory& memory = process_.memory;
  std::optional<Memory::Batch> batch(memory);
  const uint64_t count = memory.word(start);
  // Every module has functions, so the process has ended.
  if (count == 0) return std::nullopt;
  const auto index = search(memory, module.functions, count + 1, address);
  if (!index || *index == count) return hidden;
  const auto name = memory.read<std::array<uint64_t, 3>>(
      memory.word(module.functions + 8 * *index) + function_name);
  if (!name) return std::nullopt;
  const uint64_t atoms = memory.word(process_.base + tables_.atoms);
  const std::string module_name = atom_text(memory, atoms, (*name)[0]);
  const std::string function = atom_text(memory, atoms, (*name)[1]);
  const Place place = find_place(memory, memory.word(start + header_lines), *index, address);
  const std::array<uint64_t, 2> file_key = {module.serial, place.file};
  const std::string* file = files_.find(file_key);
  if (file == nullptr)
    file = &files_.insert(file_key, read_characters(memory, memory.word(place.file)));
  batch.reset();
  // Checked last, so that it also covers the time that the reads took.
  if (module_name.empty() || function.empty() || read_checksum(start) != module.checksum)
    return std::nullopt;
  return names.intern({.name = function_name_of(module_name, function, (*name)[2]),
                       .file = *file,
                       .line = place.line,
                       .start_line = place.first_line,
                       .kind = FrameKind::Beam});
}

std::optional<uint64_t> Modules::name(uint64_t address, SteadyTime taken, NamePool& names) {
  const auto was_there = [&](const Unloaded& each) {
    return taken < each.doubtful_until && address >= each.start && address < each.end;
  };
  if (std::ranges::any_of(unloaded_, was_there)) return std::nullopt;
  const auto next = modules_.upper_bound(address);
  // The VM's shared routines come first. Later code may be a module that was never seen.
  if (next == modules_.begin()) return hidden;
  if (address >= std::prev(next)->second.end)
    return is_current_ ? std::optional(hidden) : std::nullopt;
  auto& [start, module] = *std::prev(next);
  if (std::exchange(module.is_unchecked, false) && read_checksum(start) != module.checksum) {
    doubt(start, module.end);
    module = {module.end};
    return std::nullopt;
  }
  if (module.serial == 0 && !open(start, module)) return std::nullopt;
  const std::array<uint64_t, 2> key = {module.serial, address};
  if (const uint64_t* word = words_.find(key)) return *word;
  const auto word = read_frame(start, module, address, names);
  return word ? std::optional(words_.insert(key, *word)) : word;
}

}  // namespace wick::runtime::beam
