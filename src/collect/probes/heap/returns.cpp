#include "heap/returns.hpp"

#include <elf.h>

#include <map>

#include "debuginfo/stub_code.hpp"
#include "debuginfo/symbol_table.hpp"
#include "elf/eh_frame.hpp"
#include "unwind/arm64/instruction.hpp"
#include "unwind/x86_64/instruction.hpp"

namespace wick::heap {
namespace {

constexpr size_t max_followed_instructions = 200'000;
constexpr uint64_t longest_instruction = 15;

// An instruction of either processor.
struct Step {
  enum class Kind { Plain, Branch, Jump, Return, Stop };

  Kind kind = Kind::Stop;
  uint64_t length = 0;  // 0: no instruction
  std::optional<elf::Address> target;
  std::optional<elf::Address> slot;  // of a jump through the global offset table
};

template <typename Operation>
Step::Kind kind_of(Operation operation) {
  if (operation == Operation::Branch) return Step::Kind::Branch;
  if (operation == Operation::Jump) return Step::Kind::Jump;
  if (operation == Operation::Return) return Step::Kind::Return;
  return operation == Operation::Trap ? Step::Kind::Stop : Step::Kind::Plain;
}

Step x86_64_step(const unwind::Code& code) {
  // Zeros between sections would decode, and could hide where the next instruction starts.
  if (code.bytes.size() >= 2 && code.bytes[0] == 0 && code.bytes[1] == 0) return {};
  const auto decoded = unwind::x86_64::decode(code, code.address);
  if (!decoded) return {};
  Step step{kind_of(decoded->operation), decoded->length};
  const auto value = static_cast<elf::Address>(decoded->first.value);
  if (decoded->first.is_constant()) step.target = value;
  if (decoded->first.kind == unwind::x86_64::Operand::Kind::Global) step.slot = value;
  return step;
}

Step arm64_step(const unwind::Code& code) {
  if (code.bytes.size() < unwind::arm64::instruction_bytes) return {};
  const auto decoded = unwind::arm64::decode(code, code.address);
  Step step{kind_of(decoded.operation), unwind::arm64::instruction_bytes};
  if (decoded.is_direct() || step.kind == Step::Kind::Branch) step.target = decoded.target();
  return step;
}

class ReturnFinder {
 public:
  ReturnFinder(const elf::ElfFile& file, const std::set<elf::Address>& fillers)
      : file_(file), fillers_(fillers), reader_(file, 64 << 20), frames_(file) {}

  Result<Returns> find(const std::set<elf::Address>& functions) {
    waiting_.assign(functions.begin(), functions.end());
    while (!waiting_.empty()) {
      const elf::Address start = waiting_.back();
      waiting_.pop_back();
      if (!lengths_.contains(start)) follow(start);
      if (lengths_.size() >= max_followed_instructions) {
        return fail(ErrorKind::Failed, "its allocator is too large to follow");
      }
    }
    // A breakpoint inside an instruction would change what the program does.
    for (const auto& places : {functions, found_.plain, found_.tail_calls}) {
      if (!std::ranges::all_of(places, [this](elf::Address at) { return is_boundary(at); })) {
        return fail(ErrorKind::Failed, "its allocator's instructions cannot be told apart");
      }
    }
    return found_;
  }

 private:
  // With unwind information the function is read to its end, which finds the cases of a switch and
  // stops after a call that never returns.
  void follow(elf::Address address) {
    std::optional<elf::Address> end;
    frames_.for_each(address, address + 1, [&end](const elf::Fde& fde) { end = fde.end; });
    while ((!end || address < *end) && lengths_.size() < max_followed_instructions) {
      const Step step = step_at(address);
      if (step.length == 0 || !lengths_.emplace(address, step.length).second) return;
      if (step.kind == Step::Kind::Return) found_.plain.insert(address);
      if (step.kind == Step::Kind::Jump || step.kind == Step::Kind::Branch) jump(address, step);
      if (!end && step.kind != Step::Kind::Plain && step.kind != Step::Kind::Branch) return;
      address += step.length;
    }
  }

  void jump(elf::Address from, const Step& step) {
    std::optional<elf::Address> target = step.target;
    std::optional<elf::Address> slot = step.slot;
    if (const elf::Section* stubs = target ? stub_table_at(*target) : nullptr) {
      slot = debuginfo::slot_of_stub(file_, stubs->address, *target);
      target.reset();
    }
    bool fills = target && fillers_.contains(*target);
    if (const auto relocation = slot ? relocation_of(*slot) : std::nullopt) {
      const auto symbols = debuginfo::SymbolTable::dynamic(file_);
      const uint64_t index = ELF64_R_SYM(relocation->r_info);
      const auto symbol = symbols && index != 0 ? symbols->at(index) : std::nullopt;
      // With no symbol a resolver picks the function, which glibc does for memset and memcpy.
      fills = !symbol || returns_first_argument(symbols->name(*symbol));
      if (symbol && symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
        target = symbol->st_value;
      }
    }
    if (fills && step.kind == Step::Kind::Jump) found_.tail_calls.insert(from);
    if (!fills && target && found_.jump_targets.insert(*target).second) waiting_.push_back(*target);
  }

  const elf::Section* stub_table_at(elf::Address address) const {
    for (const char* name : {".plt", ".plt.sec", ".plt.got", ".iplt"}) {
      const elf::Section* table = file_.section(name);
      if (table != nullptr && address - table->address < table->size) return table;
    }
    return nullptr;
  }

  std::optional<Elf64_Rela> relocation_of(elf::Address slot) {
    const auto [known, is_new] = relocations_.try_emplace(slot);
    std::optional<Elf64_Rela>& found = known->second;
    for (const char* name : {".rela.plt", ".rela.iplt", ".rela.dyn"}) {
      const elf::Section* table = file_.section(name);
      if (!is_new || found || table == nullptr || !reader_.spend(table->size / 8)) continue;
      debuginfo::for_each_record<Elf64_Rela>(
          file_.fd(), table->offset, table->size, [&](const Elf64_Rela& entry) {
            // A pointer that only starts out there may be changed to any function.
            const uint64_t type = ELF64_R_TYPE(entry.r_info);
            const bool is_variable = type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE;
            if (entry.r_offset == slot && !is_variable) found = entry;
          });
    }
    return found;
  }

  Step step_at(elf::Address address) {
    const bool is_code = std::ranges::any_of(file_.segments(), [address](const auto& segment) {
      return segment.type == PT_LOAD && (segment.flags & PF_X) != 0 &&
             address - segment.address < segment.file_size;
    });
    const auto offset = file_.offset_of(address);
    if (!is_code || !offset) return {};
    const unwind::Code code{address,
                            reader_.bytes(static_cast<uint64_t>(*offset), longest_instruction)};
    return file_.machine() == EM_AARCH64 ? arm64_step(code) : x86_64_step(code);
  }

  bool is_boundary(elf::Address address) const {
    auto earlier = lengths_.lower_bound(address - std::min(address, longest_instruction));
    for (; earlier != lengths_.end() && earlier->first < address; ++earlier) {
      if (earlier->first + earlier->second > address) return false;
    }
    return lengths_.contains(address);
  }

  const elf::ElfFile& file_;
  const std::set<elf::Address>& fillers_;
  elf::PagedReader reader_;
  elf::EhFrame frames_;
  std::vector<elf::Address> waiting_;
  std::map<elf::Address, uint64_t> lengths_;
  std::map<elf::Address, std::optional<Elf64_Rela>> relocations_;
  Returns found_;
};

}  // namespace

bool returns_first_argument(std::string_view function) {
  return function == "memset" || function == "memcpy" || function == "memmove";
}

Result<Returns> find_returns(const elf::ElfFile& file, const std::set<elf::Address>& functions,
                             const std::set<elf::Address>& fillers) {
  return ReturnFinder(file, fillers).find(functions);
}

}  // namespace wick::heap
