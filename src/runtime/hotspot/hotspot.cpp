#include "runtime/hotspot/hotspot.hpp"

#include <elf.h>

#include "elf/exports.hpp"
#include "runtime/hotspot/jvm.hpp"
#include "runtime/hotspot/launcher.hpp"

namespace wick::runtime::hotspot {
namespace {

class Libjvm final : public Image {
 public:
  Libjvm(const elf::ElfFile& file, TableSymbols symbols)
      : symbols_(std::move(symbols)),
        bias_at_zero_(elf::bias_from_base(file, 0)),
        is_x86_64_(file.machine() == EM_X86_64) {
    for (const elf::Segment& segment : file.segments()) {
      if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
      code_ = {segment.address, segment.address + segment.memory_size};
    }
  }

  wick_runtime_kind kind() const override { return WICK_RUNTIME_HOTSPOT; }
  std::string_view label() const override { return "jvm"; }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!is_x86_64_) {
      return fail(ErrorKind::Failed,
                  "the JVM is read on x86-64 only; for whole stacks start it with `wick run`, "
                  "and for names run `jcmd PID Compiler.perfmap`");
    }
    const uint64_t bias = process.base + bias_at_zero_;
    Vm vm = TRY(read_vm(process.memory, symbols_, bias));
    vm.layout.libjvm = {bias + code_.begin, bias + code_.end};
    return std::make_unique<Jvm>(process, std::move(vm));
  }

  std::optional<Program> program(std::span<const std::string> arguments) const override {
    return find_program(arguments);
  }

 private:
  TableSymbols symbols_;
  uint64_t bias_at_zero_;
  bool is_x86_64_;
  wick_hotspot_range code_{};
};

}  // namespace

std::shared_ptr<Image> recognise(const elf::ElfFile& file) {
  auto symbols = find_table_symbols(file);
  return symbols ? std::make_shared<Libjvm>(file, std::move(*symbols)) : nullptr;
}

}  // namespace wick::runtime::hotspot
