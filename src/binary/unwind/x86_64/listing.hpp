// A stretch of code, decoded once, and how its instructions refer to one another.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "unwind/x86_64/instruction.hpp"

namespace wick::unwind::x86_64 {

class Listing {
 public:
  enum Mark : uint8_t {
    function_start = 1,
    jump_target = 2,
    address_taken = 4,
    returns = 8,  // a function that was seen to return
  };

  // Marks `functions`, which are sorted, and the targets of the calls and jumps in `code`.
  Listing(const Code& code, std::span<const elf::Address> functions);

  const Code& code() const { return code_; }
  Range range() const { return code_.range(); }

  // Null outside the code and for bytes that are no instruction. Good as long as the listing.
  const Instruction* at(elf::Address address);

  // Both ignore an address outside the code.
  void mark(elf::Address address, Mark mark);
  bool has(elf::Address address, int marks) const;

  // Whether some call to `callee` is the last instruction before another function.
  bool may_not_return(elf::Address callee) const { return ends_functions_.contains(callee); }

  elf::Address skip_nops(elf::Address address);

 private:
  void mark_targets();

  Code code_;
  std::deque<Instruction> instructions_;
  std::vector<uint32_t> numbers_;  // for each byte, an index into instructions_ plus 1
  std::vector<uint8_t> marks_;
  std::set<elf::Address> ends_functions_;
};

}  // namespace wick::unwind::x86_64
