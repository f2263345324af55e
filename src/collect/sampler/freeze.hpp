// Whether a kernel can deadlock when a sampling interrupt reads user memory. From Linux 5.19,
// hardened usercopy calls find_vmap_area, which takes a lock that the interrupted code may hold.
// The fix skips that call while the task's `pagefault_disabled` is set.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/result.hpp"

namespace wick::sampler {

// By uname's release and version.
bool may_freeze_on_user_reads(std::string_view release, std::string_view version);

// What the machine code of a usercopy check shows.
struct UsercopyCheck {
  bool takes_lock = false;
  bool has_fix = false;
};

struct UsercopyLayout {
  bool is_arm64 = false;
  uint64_t find_vmap_area = 0;
  uint32_t pagefault_disabled = 0;  // its offset in a task
};

UsercopyCheck read_usercopy_check(std::span<const uint8_t> code, uint64_t address,
                                  const UsercopyLayout& layout);

// By the running kernel's code. It fails where that cannot be read, or shows neither.
[[nodiscard]] Result<bool> kernel_code_can_freeze(uint32_t pagefault_disabled);

}  // namespace wick::sampler
