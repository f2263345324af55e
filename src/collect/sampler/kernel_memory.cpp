#include "sampler/kernel_memory.hpp"

#include <bpf/bpf.h>

#include <array>
#include <span>

#include "base/fd.hpp"

namespace wick::sampler {
namespace {

// Returns the two bytes at its argument, or a negative errno value. As an object of its own, it
// would add libbpf's setup to every start.
constexpr auto peek_program = std::to_array<bpf_insn>({
    {.code = BPF_LDX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_3, .src_reg = BPF_REG_1},
    {.code = BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_10},
    {.code = BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8},
    {.code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2, .imm = 2},
    {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel},
    {.code = BPF_JMP | BPF_JNE, .dst_reg = BPF_REG_0, .off = 1},
    {.code = BPF_LDX | BPF_MEM | BPF_H, .dst_reg = BPF_REG_0, .src_reg = BPF_REG_10, .off = -8},
    {.code = BPF_JMP | BPF_EXIT},
});
constexpr auto empty_program =
    std::to_array<bpf_insn>({{.code = BPF_ALU64 | BPF_MOV}, {.code = BPF_JMP | BPF_EXIT}});

Fd load_instructions(std::span<const bpf_insn> code) {
  return Fd(bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "wick_peek", "GPL", code.data(),
                          code.size(), nullptr));
}

Result<int32_t> peek(const Fd& program, uint64_t address) {
  bpf_test_run_opts run{.sz = sizeof run, .ctx_in = &address, .ctx_size_in = sizeof address};
  if (bpf_prog_test_run_opts(program.get(), &run) != 0) return fail_errno("cannot run BPF");
  return static_cast<int32_t>(run.retval);
}

}  // namespace

// Containers seldom have /sys/kernel/security, which would say so. Early 5.10 kernels refuse each
// read, and later ones the program.
bool is_locked_down() {
  const Fd program = load_instructions(peek_program);
  return program ? peek(program, 0) == -EPERM : errno == EINVAL && load_instructions(empty_program);
}

Result<std::vector<uint8_t>> read_kernel_memory(uint64_t start, uint64_t end) {
  const Fd program = load_instructions(peek_program);
  if (!program) return fail_errno("cannot load a BPF program");
  std::vector<uint8_t> bytes;
  for (uint64_t address = start; address < end; address += 2) {
    const int32_t pair = TRY(peek(program, address));
    if (pair < 0) return system_failure(-pair, "cannot read the kernel's memory");
    bytes.insert(bytes.end(), {static_cast<uint8_t>(pair), static_cast<uint8_t>(pair >> 8)});
  }
  return bytes;
}

}  // namespace wick::sampler
