#include "runtime/beam/tables.hpp"

#include <algorithm>

namespace wick::runtime::beam {
namespace {

constexpr uint64_t max_variable_bytes = 16 << 20;
constexpr uint64_t piece_words = 8192;
constexpr uint64_t atom_tag = 0xb;
constexpr size_t max_atom_bytes = 1020;

// Its size, its limit, its count and then its segments.
bool is_atom_table(const Memory& memory, std::span<const uint64_t> words) {
  const uint64_t limit = words[1] & 0xffffffff;
  const uint64_t count = words[1] >> 32;
  return limit >= 8192 && count >= 256 && count <= limit && words[0] >> 32 >= count &&
         (words[0] >> 32) % 1024 == 0 && words[2] % 8 == 0 &&
         atom_text(memory, words[2], atom_tag) == "false";
}

bool is_code_list(const Memory& memory, std::span<const uint64_t> words) {
  const CodeList list = {words[0], words[1], words[2], words[3]};
  if (list.count < 8 || list.count > list.capacity || list.capacity > (1 << 20) ||
      list.last_found - list.ranges >= 16 * list.count) {
    return false;
  }
  // The starts and ends of its first modules.
  const auto bounds = memory.read<std::array<uint64_t, 16>>(list.ranges);
  return bounds && std::ranges::is_sorted(*bounds) && bounds->front() != 0 &&
         bounds->front() < bounds->back();
}

}  // namespace

std::string atom_text(const Memory& memory, uint64_t segments, uint64_t term) {
  if ((term & 0x3f) != atom_tag) return {};
  const uint64_t index = term >> 6;
  const uint64_t atom = memory.word(memory.word(segments + index / 1024 * 8) + index % 1024 * 8);
  const auto fields = memory.read<std::array<uint64_t, 5>>(atom);
  if (!fields || static_cast<uint32_t>((*fields)[2]) != index) return {};
  const uint64_t size = (*fields)[3] & 0xffff;
  uint64_t text = (*fields)[4];
  // From OTP 28 it is a binary: a small one with the bytes in it, or one that points to them.
  const auto binary =
      text % 4 == 2 ? memory.read<std::array<uint64_t, 4>>(text & ~uint64_t{7}) : std::nullopt;
  if (binary && ((*binary)[0] & 3) == 0 && (*binary)[1] == 8 * size) {
    text = (text & ~uint64_t{7}) + 16;
  } else if (binary && (*binary)[2] == 0 && (*binary)[3] == 8 * size) {
    text = (*binary)[1] & ~uint64_t{3};
  }
  return memory.read_bytes(text, size, max_atom_bytes).value_or("");
}

std::optional<Tables> find_tables(const Process& process, wick_span data) {
  constexpr size_t overlap = sizeof(CodeLists) / 8;
  Tables found;
  const uint64_t end = data.start + std::min<uint64_t>(data.size, max_variable_bytes);
  std::vector<uint64_t> words;
  for (uint64_t at = data.start & ~7U; at < end; at += 8 * piece_words) {
    words.resize(std::min(piece_words + overlap, (end - at) / 8));
    if (!process.memory.read(process.base + at,
                             {reinterpret_cast<uint8_t*>(words.data()), 8 * words.size()}))
      return std::nullopt;
    for (size_t i = 0; i + overlap <= words.size(); ++i) {
      const auto rest = std::span(words).subspan(i);
      if (found.atoms == 0 && is_atom_table(process.memory, rest)) found.atoms = at + 8 * (i + 2);
      const auto has_list = [&](size_t word) {
        return is_code_list(process.memory, rest.subspan(word));
      };
      if (has_list(0) && has_list(4) && has_list(8)) found.code = at + 8 * i;
    }
  }
  return found.atoms != 0 && found.code != 0 ? std::optional(found) : std::nullopt;
}

}  // namespace wick::runtime::beam
