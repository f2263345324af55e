#include "runtime/python/line_table.hpp"

#include "runtime/python/layout.h"

namespace wick::runtime::python {
namespace {

// Lines are summed modulo 2^32, so a damaged table cannot overflow.
uint32_t signed_byte(char byte) {
  return static_cast<uint32_t>(static_cast<int8_t>(byte));
}

// Up to 3.9: pairs of the distance to the next line's code and the step to that line.
uint32_t in_lnotab(std::string_view table, uint32_t line, uint32_t offset) {
  uint32_t start = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    start += static_cast<uint8_t>(table[at]);
    if (start > offset) break;
    line += signed_byte(table[at + 1]);
  }
  return line;
}

// 3.10: pairs of a range's length and the step to its line, which is -128 for none.
uint32_t in_ranges(std::string_view table, uint32_t first_line, uint32_t offset) {
  uint32_t line = first_line;
  uint32_t end = 0;
  for (size_t at = 0; at + 1 < table.size(); at += 2) {
    end += static_cast<uint8_t>(table[at]);
    if (table[at + 1] != '\x80') line += signed_byte(table[at + 1]);
    if (end > offset) return line;
  }
  return first_line;
}

// Groups of 6 bits from the lowest, where bit 6 says that more follow.
uint32_t take_number(std::string_view& bytes) {
  uint32_t value = 0;
  for (unsigned shift = 0; !bytes.empty() && shift < 32; shift += 6) {
    const char byte = bytes.front();
    bytes.remove_prefix(1);
    value |= (byte & 63U) << shift;
    if ((byte & 64) == 0) break;
  }
  return value;
}

// The sign is the lowest bit.
uint32_t take_line_step(std::string_view& bytes) {
  const uint32_t value = take_number(bytes);
  return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

// `rest` follows the entry's first byte and any step of the line.
uint32_t start_column(uint32_t form, std::string_view rest) {
  if (rest.empty() || form == 13 || form == 15) return 0;
  if (form < 10) return form * 8 + (rest[0] >> 4 & 7) + 1;
  if (form < 13) return (rest[0] & 127) + 1;
  take_number(rest);  // the last line
  return take_number(rest);
}

// From 3.11: only an entry's first byte has its top bit set, followed by a form and a length.
Position in_locations(std::string_view table, uint32_t first_line, uint32_t offset) {
  uint32_t line = first_line;
  uint32_t end = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if ((head & 0x80) == 0) continue;
    const uint32_t form = head >> 3 & 15;
    std::string_view rest = table.substr(at + 1);
    if (form == 11 || form == 12) line += form - 10;
    if (form == 13 || form == 14) line += take_line_step(rest);
    end += 2 * ((head & 7) + 1);
    if (end > offset) return {line, start_column(form, rest)};
  }
  return {first_line};
}

}  // namespace

uint64_t bytes_located_by(std::string_view table) {
  uint64_t bytes = 0;
  for (const char head : table) bytes += (head & 0x80) != 0 ? 2 * ((head & 7) + 1) : 0;
  return bytes;
}

Position find_position(int minor, std::string_view table, uint32_t first_line, uint32_t offset) {
  if (offset == WICK_PYTHON_INSTRUCTION_MASK) return {first_line};
  if (minor > 10) return in_locations(table, first_line, offset);
  return {(minor < 10 ? in_lnotab : in_ranges)(table, first_line, offset)};
}

}  // namespace wick::runtime::python
