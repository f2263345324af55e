// Which processes exist, and whose children they are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::process {

// One value of /proc/PID/status, such as "Tgid".
std::optional<std::string> status_field(std::string_view pid, std::string_view name);

// What is resident and held by no file. 0 if there is no such process.
uint64_t heap_bytes(std::string_view pid);

// The process that a process or thread id belongs to.
[[nodiscard]] Result<uint32_t> process_of(uint32_t id);

std::vector<uint32_t> children_of(uint32_t pid);

// Becomes readable when the process ends. Invalid if there is no such process.
Fd watch_for_exit(uint32_t pid);

bool has_exited(const Fd& watch);

inline bool has_ended(uint32_t pid) {
  return has_exited(watch_for_exit(pid));
}

}  // namespace wick::process
