#include "unwind/processor.hpp"

#include <elf.h>

#include "unwind/arm64/cfi_rules.hpp"
#include "unwind/arm64/code_patterns.hpp"
#include "unwind/arm64/go_rules.hpp"
#include "unwind/arm64/inferred_rules.hpp"
#include "unwind/x86_64/cfi_rules.hpp"
#include "unwind/x86_64/code_patterns.hpp"
#include "unwind/x86_64/go_rules.hpp"
#include "unwind/x86_64/inferred_rules.hpp"

namespace wick::unwind {

const Processor* find_processor(uint16_t machine) {
  static constexpr Processor x86{32,
                                 x86_64::padding_length,
                                 x86_64::add_go_rules,
                                 x86_64::add_cfi_rules,
                                 x86_64::add_inferred_rules,
                                 x86_64::add_trampoline_rules};
  // A function is corrected only if all of it is at hand.
  static constexpr Processor arm{16 << 10,
                                 arm64::padding_length,
                                 arm64::add_go_rules,
                                 arm64::add_cfi_rules,
                                 arm64::add_inferred_rules,
                                 arm64::add_trampoline_rules};
  if (machine == EM_X86_64) return &x86;
  return machine == EM_AARCH64 ? &arm : nullptr;
}

}  // namespace wick::unwind
