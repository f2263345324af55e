#include "accuracy.hpp"

#include "binary.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using unwind::x86_64::Operation;
using unwind::x86_64::rbp;
using unwind::x86_64::rsp;

// CFI goes on naming a slot after the register was popped from it, and may name one late.
// Neither can be so at a call, where the two slots are compared too.
bool is_same_frame(wick_rule truth, wick_rule inferred, bool at_call) {
  if (!at_call) {
    for (wick_rule* rule : {&truth, &inferred}) {
      rule->fp_offset = rule->aux_offset = 0;
      rule->flags &= WICK_RULE_RA_IN_REGISTER;
    }
  }
  // A register pushed only to align the stack has a slot that holds its unchanged value.
  if (truth.fp_offset == 0 && (inferred.flags & WICK_RULE_FP_FROM_FP) == 0) inferred.fp_offset = 0;
  if (truth.aux_offset == 0) inferred.aux_offset = 0;
  // Between the end of a frame and the pop of rbp, either register gives the CFA.
  const bool either_base = !at_call && truth.cfa_register == rsp && inferred.cfa_register == rbp &&
                           truth.cfa_offset == inferred.cfa_offset;
  if (either_base) inferred.cfa_register = rsp;
  return describe(truth) == describe(inferred);
}

}  // namespace

Accuracy measure_inference(const std::string& path) {
  const Scratch scratch;
  Binary original(path);
  Binary hidden(scratch.write("hidden", without_cfi(path)));
  const elf::Section& text = *original.file().section(".text");
  std::vector<unwind::Range> functions;
  elf::EhFrame frames(original.file());
  for (elf::Address at = text.address; at < text.address + text.size; at += 1 << 16) {
    frames.for_each(at, std::min(at + (1 << 16), text.address + text.size),
                    [&](const elf::Fde& fde) {
                      if (fde.start >= at) functions.push_back({fde.start, fde.end});
                    });
  }
  Accuracy accuracy;
  for (const unwind::Range function : functions) {
    for (const auto& one : original.instructions(function)) {
      const wick_rule truth = original.rule_at(one.next() - 1);
      if (one.operation == Operation::Nop || truth.kind == WICK_RULE_UNSUPPORTED) continue;
      const wick_rule inferred = hidden.rule_at(one.next() - 1);
      const bool at_call = one.operation == Operation::Call;
      auto verdict = is_same_frame(truth, inferred, at_call) ? &Tally::right : &Tally::wrong;
      if (inferred.kind == WICK_RULE_UNKNOWN) verdict = &Tally::unknown;
      ++(accuracy.instructions.*verdict);
      if (!at_call) continue;
      ++(accuracy.calls.*verdict);
      if (verdict == &Tally::right) continue;
      accuracy.misses.push_back(fmt::format("{:x} in {:x}: {}, not {}", one.address, function.begin,
                                            describe(inferred), describe(truth)));
    }
  }
  return accuracy;
}

}  // namespace wick::test
