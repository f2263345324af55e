#include "runtime/hotspot/hotspot.hpp"

#include <elf.h>

#include "elf/exports.hpp"
#include "runtime/hotspot/jvm.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::hotspot {
namespace {

struct Facts {
  TableSymbols symbols{};
  uint64_t bias_at_zero = 0;
  wick_hotspot_range code{};
};

class Libjvm final : public Image {
 public:
  explicit Libjvm(const Facts& facts) : facts_(facts) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_HOTSPOT; }
  std::string_view label() const override { return "jvm"; }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    const uint64_t bias = process.base + facts_.bias_at_zero;
    Vm vm = TRY(read_vm(process.memory, facts_.symbols, bias));
    vm.layout.libjvm = {bias + facts_.code.begin, bias + facts_.code.end};
    return std::make_unique<Jvm>(process, std::move(vm));
  }

 private:
  Facts facts_;
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const auto symbols = find_table_symbols(file);
  if (!symbols || file.machine() != WICK_ELF_MACHINE) return std::nullopt;
  Facts facts{*symbols, elf::bias_from_base(file, 0)};
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
    facts.code = {segment.address, segment.address + segment.memory_size};
  }
  return sandbox::encode(facts);
}

// Each fact only steers reads of the process, so any value is sound.
std::shared_ptr<Image> make_image(std::string_view facts) {
  const auto decoded = sandbox::decode<Facts>(facts);
  return decoded ? std::make_shared<Libjvm>(*decoded) : nullptr;
}

}  // namespace wick::runtime::hotspot
