// What the runtimes' recognisers ask of a file. Each call reads at most 1 MiB of its code.
#pragma once

#include <cstring>

#include "elf/exports.hpp"
#include "runtime/layout.h"
#include "unwind/references.hpp"

namespace wick::runtime {

template <typename T>
std::optional<T> read_exported(const elf::ElfFile& file, const elf::Exports& exports,
                               std::string_view name) {
  const auto symbol = exports.find(name);
  const auto offset = symbol ? file.offset_of(symbol->address) : std::nullopt;
  if (!offset) return std::nullopt;
  const auto bytes = file.read(static_cast<uint64_t>(*offset), sizeof(T), sizeof(T));
  if (!bytes) return std::nullopt;
  T value{};
  std::memcpy(&value, bytes->data(), sizeof value);
  return value;
}

// What to add to a wick_runtime's base to reach that address.
inline uint64_t from_base(const elf::ElfFile& file, elf::Address address) {
  return elf::bias_from_base(file, 0) + address;
}

wick_span span_of(const elf::ElfFile& file, const elf::Export& function);

// The part that the compiler has moved out of a large function. Empty if there is none.
wick_span find_cold_part(const elf::ElfFile& file, const elf::Export& function);

// All of its code.
wick_span find_text(const elf::ElfFile& file);

// Its variables, from the base.
wick_span find_data(const elf::ElfFile& file);

// Empty if the function is not exported.
unwind::References references_of(const elf::ElfFile& file, std::optional<elf::Export> function);

}  // namespace wick::runtime
