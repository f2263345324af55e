// Every wait ends in the kernel, and most allocations in a library, so self says little about them.
// This finds the program's own function that asked for each. Any thread.
#pragma once

#include <optional>

#include "profile/names.hpp"
#include "profile/stack_table.hpp"

namespace wick::query {

inline bool has_callers(const TypeName& type) {
  return type != ProfileType::Cpu;
}

// Each stack cut down to its innermost frame outside the kernel, the language's runtime and its
// standard library, which is a guess from names and files. Absent for CPU time.
std::optional<Profile> by_caller(const Profile& profile);
StackTable callers_of(const Names& names, const StackTable& stacks);

}  // namespace wick::query
