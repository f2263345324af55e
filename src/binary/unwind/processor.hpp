// What the table builder needs from each processor. All of them are compiled on every host.
#pragma once

#include "elf/eh_frame_records.hpp"
#include "unwind/go_functions.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind {

struct Processor {
  uint64_t code_margin;  // how far the code that it is given should reach beyond the view
  size_t (*padding_length)(std::span<const uint8_t> bytes);
  void (*add_go_rules)(GoFunctions& functions, const GoLayout& function, RuleMap& rule_map);
  void (*add_cfi_rules)(const elf::Fde& fde, Range part, const Code& code, RuleMap& rule_map);
  void (*add_inferred_rules)(const UndescribedCode& input, uint64_t& steps, RuleMap& rule_map);
  void (*add_trampoline_rules)(const Code& code, RuleMap& rule_map);
};

// By e_machine. Null for one that Wick does not know.
const Processor* find_processor(uint16_t machine);

}  // namespace wick::unwind
