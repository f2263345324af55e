#include "unwind/x86_64/listing.hpp"

#include "unwind/x86_64/code_patterns.hpp"

namespace wick::unwind::x86_64 {
namespace {

constexpr uint32_t no_instruction = UINT32_MAX;
constexpr int max_skipped_nops = 64;

}  // namespace

Listing::Listing(const Code& code, std::span<const elf::Address> functions)
    : code_(code), numbers_(code.bytes.size()), marks_(code.bytes.size()) {
  for (auto start = std::ranges::lower_bound(functions, code.address);
       start != functions.end() && range().contains(*start); ++start) {
    mark(*start, function_start);
  }
  mark_targets();
  // By index, because looking ahead may decode more.
  const size_t count = instructions_.size();
  for (size_t index = 0; index < count; ++index) {
    const Instruction& one = instructions_[index];
    if (one.operation != Operation::Call || !one.first.is_constant()) continue;
    if (has(skip_nops(one.next()), function_start)) ends_functions_.insert(one.first.value);
  }
}

void Listing::mark_targets() {
  for (elf::Address address = code_.address; range().contains(address);) {
    const Instruction* one = at(address);
    if (one == nullptr) {
      ++address;
      continue;
    }
    address = one->next();
    // An odd number of zeros would put the pass out of step.
    if (!one->falls_through()) address += padding_length(code_.from(address));
    if (one->operation == Operation::Call) {
      // A call to the next instruction only fetches its address.
      const auto target = static_cast<elf::Address>(one->first.value);
      if (one->first.is_constant() && target != one->next()) mark(target, function_start);
    } else if (one->operation == Operation::Branch || one->operation == Operation::Jump) {
      if (one->first.is_constant()) mark(one->first.value, jump_target);
    } else if (one->operation == Operation::LoadAddress || one->operation == Operation::Move) {
      if (one->second.is_constant()) mark(one->second.value, address_taken);
    }
  }
}

const Instruction* Listing::at(elf::Address address) {
  if (!range().contains(address)) return nullptr;
  uint32_t& number = numbers_[address - code_.address];
  if (number == 0) {
    const auto decoded = decode(code_, address);
    if (decoded) instructions_.push_back(*decoded);
    number = decoded ? static_cast<uint32_t>(instructions_.size()) : no_instruction;
  }
  return number == no_instruction ? nullptr : &instructions_[number - 1];
}

void Listing::mark(elf::Address address, Mark mark) {
  if (range().contains(address)) marks_[address - code_.address] |= mark;
}

bool Listing::has(elf::Address address, int marks) const {
  return range().contains(address) && (marks_[address - code_.address] & marks) != 0;
}

elf::Address Listing::skip_nops(elf::Address address) {
  for (int count = 0; count < max_skipped_nops && !has(address, function_start); ++count) {
    const Instruction* one = at(address);
    if (one == nullptr || one->operation != Operation::Nop) break;
    address = one->next();
  }
  return address;
}

}  // namespace wick::unwind::x86_64
