// Rules for Go on arm64: from the function table for compiled code, and from the instructions for
// the runtime's assembly. Limits: 8 MiB read and 256 KiB decoded per view.
#pragma once

#include "unwind/go_functions.hpp"
#include "unwind/rule_map.hpp"

namespace wick::unwind::arm64 {

void add_go_rules(GoFunctions& functions, const GoLayout& function, RuleMap& rule_map);

}  // namespace wick::unwind::arm64
