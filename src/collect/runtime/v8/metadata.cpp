#include "runtime/v8/metadata.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "elf/exports.hpp"
#include "runtime/v8/builtins.hpp"

namespace wick::runtime::v8 {
namespace {

struct Release {
  uint32_t major, minor;
  std::string_view translation_operands;               // TranslationOpcodeOperandCount
  std::string_view bytecode_lengths, bytecode_growth;  // Bytecodes::kBytecodeSizes
};

// Node.js 20, 22 and 24. Each keeps one release of V8 for life.
constexpr std::array<Release, 3> releases = {{
    {11, 3, "",
     "11111234556212111112442223222111233342244244344333444545333333333333333333333333"
     "22221112224554565345556445533333333222215412414342333311142222222222222222222222"
     "42335211112112454412211111111111111111",
     "00000123423101000001331112111000022231133133133222333333222222222222222222222222"
     "11110001113443454234423224422222222111102201202221222200031111111111111111111111"
     "31224100001001343301100000000000000000"},
    {12, 4, "5333213432103311111111111111111101111121",
     "11111234556212111112442223222111233342422442443443533444545333333333333333333333"
     "33322221112224554565345556445533333333312221154124143423333111422222222222222222"
     "2222242335211112112454412211111111111111111",
     "00000123423101000001331112111000022231311331331332422333333222222222222222222222"
     "22211110001113443454234423224422222222201110022012022212222000311111111111111111"
     "1111131224100001001343301100000000000000000"},
    {13, 6, "643321343331003311101111111111111111101111121",
     "11111234556212111112444222232221112333424224442444344353344454533333333333333333"
     "33333332222112222455456534555644553333333331222115412414342333311142222222222422"
     "222222222244235211112112454412211111111111111111",
     "00000123423101000001333111121110000222313113331333133242233333322222222222222222"
     "22222221111001111344345423442322442222222220111002201202221222200031111111111311"
     "111111111133124100001001343301100000000000000000"},
}};

// Symbols come and go, even between patch releases of Node.js.
class Constants {
 public:
  explicit Constants(const elf::ElfFile& file) : file_(file), exports_(file) {}

  std::optional<uint32_t> exported(std::string_view symbol) const {
    const auto found = exports_.find(symbol);
    if (!found) return std::nullopt;
    // A zero may be in .bss, which the file does not hold.
    uint32_t value = 0;
    const auto offset = file_.offset_of(found->address);
    if (!offset) return value;
    const auto bytes = file_.read(static_cast<uint64_t>(*offset), sizeof value, sizeof value);
    if (!bytes) return std::nullopt;
    std::memcpy(&value, bytes->data(), sizeof value);
    return value;
  }

  void choose(size_t release) { release_ = release; }

  uint32_t of_release(std::array<uint32_t, releases.size()> values) const {
    return values[release_];
  }

  uint32_t get(std::string_view name, std::array<uint32_t, releases.size()> otherwise) const {
    return exported(fmt::format("v8dbg_{}", name)).value_or(of_release(otherwise));
  }

  // Builds number their types differently, so there is no default. No object has the type given
  // for a missing one.
  uint32_t type(std::string_view name) const {
    return exported(fmt::format("v8dbg_type_{}_TYPE", name)).value_or(no_type);
  }

  static constexpr uint32_t no_type = 1 << 16;

 private:
  const elf::ElfFile& file_;
  elf::Exports exports_;
  size_t release_ = 0;
};

void read_functions(const Constants& v8, Metadata& found) {
  wick_v8_layout& walker = found.walker;
  walker.map_type = v8.get("class_Map__instance_type__uint16_t", {12, 12, 12});
  walker.function_shared = v8.get("class_JSFunction__shared__SharedFunctionInfo", {24, 32, 32});
  walker.shared_script =
      v8.get("class_SharedFunctionInfo__script__Tagged_HeapObject_", {32, 32, 40});
  // shared-function-info.tq: the two ids follow the flags.
  const uint32_t flags = v8.get("class_SharedFunctionInfo__flags__int", {48, 48, 56});
  walker.shared_literal_id = flags + 4;
  walker.shared_unique_id = v8.of_release({0, flags + 8, flags + 8});
  // script.tq: the id follows the line ends. This is the half of a Smi that holds its value.
  walker.script_id = v8.get("class_Script__line_ends__Object", {56, 56, 56}) + 12;
  walker.bytecode_start = v8.get("class_BytecodeArray__data__uintptr_t", {54, 64, 64});
  walker.regexp_frame_type = v8.get("frametype_IrregexpFrame", {27, 29, 31});

  found.shared_data = v8.get("class_SharedFunctionInfo__function_data__Object", {8, 8, 8});
  found.shared_name = v8.get("class_SharedFunctionInfo__name_or_scope_info__Object", {16, 16, 24});
  found.script_source = v8.get("class_Script__source__Object", {8, 8, 8});
  found.script_name = v8.get("class_Script__name__Object", {16, 16, 16});
  found.script_line_offset = found.script_name + 8;
  found.script_url = v8.of_release({112, 112, 112});  // script.tq: source_url
  found.debug_info_script = 24;                       // debug-objects.tq, in V8 11 only
  found.scope_local_count = 8 + 8 * v8.get("scopeinfo_idx_ncontextlocals", {2, 2, 2});
  found.scope_locals = 8 + 8 * v8.get("scopeinfo_idx_first_vars", {3, 3, 5});
  found.bytecode_positions = v8.of_release({32, 24, 24});  // bytecode-array.tq
}

void read_code(const Constants& v8, Metadata& found) {
  found.stream_header =
      v8.get("class_InstructionStream__instruction_start__uintptr_t", {16, 32, 32});
  found.code_deoptimization = v8.get("class_Code__deoptimization_data__FixedArray", {16, 8, 8});
  found.code_positions = v8.get("class_Code__source_position_table__ByteArray", {24, 16, 16});
  found.code_start = v8.get("class_Code__instruction_start__Address", {40, 40, 40});
  found.code_flags = v8.get("class_Code__flags__uint32_t", {48, 48, 52});
  found.code_size = v8.get("class_Code__instruction_size__int", {56, 52, 56});
  found.safepoint_count = v8.of_release({0, 0, 4});  // maglev-safepoint-table.h
  found.baseline_kind = v8.get("CodeKindBaseline", {11, 10, 10});
  found.literals_index = v8.get("DeoptimizationDataLiteralArrayIndex", {2, 2, 3});
  found.inlinings_index = v8.get("DeoptimizationDataInliningPositionsIndex", {7, 7, 8});
}

// False if one that every release has is missing.
bool read_types(const Constants& v8, Metadata& found) {
  found.walker.bytecode_type = v8.type("BytecodeArray__BYTECODE_ARRAY");
  found.shared_type = v8.type("SharedFunctionInfo__SHARED_FUNCTION_INFO");
  found.script_type = v8.type("Script__SCRIPT");
  found.scope_type = v8.type("ScopeInfo__SCOPE_INFO");
  found.code_type = v8.type("Code__CODE");
  found.stream_type = v8.type("InstructionStream__INSTRUCTION_STREAM");
  found.bytes_type = v8.type("ByteArray__BYTE_ARRAY");
  found.debug_info_type = v8.type("DebugInfo__DEBUG_INFO");
  found.interpreter_data_type = v8.type("InterpreterData__INTERPRETER_DATA");
  found.shared_wrapper_type = v8.type("SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER");
  found.trusted_bytes_type = v8.type("TrustedByteArray__TRUSTED_BYTE_ARRAY");
  return std::max({found.walker.bytecode_type, found.shared_type, found.script_type,
                   found.scope_type, found.code_type, found.stream_type, found.bytes_type}) <
         Constants::no_type;
}

}  // namespace

std::string_view Metadata::bytecode_lengths() const {
  return releases.at(release).bytecode_lengths;
}

std::string_view Metadata::bytecode_growth() const {
  return releases.at(release).bytecode_growth;
}

std::string_view Metadata::translation_operands() const {
  return releases.at(release).translation_operands;
}

bool Metadata::is_sound() const {
  return release < releases.size() && walker.builtins_start <= walker.builtins_end &&
         walker.builtins_end - walker.builtins_start <= most_builtin_bytes;
}

bool has_metadata(const elf::ElfFile& file) {
  return elf::Exports(file).find("v8dbg_HeapObjectTag").has_value();
}

Result<Metadata> read_metadata(const elf::ElfFile& file) {
  if (file.machine() != WICK_ELF_MACHINE)
    return fail(ErrorKind::Failed, "this build of V8 is for another processor");
  Constants v8(file);
  const auto major = v8.exported("_ZN2v88internal7Version6major_E");
  const auto minor = v8.exported("_ZN2v88internal7Version6minor_E");
  if (!major || !minor) return fail(ErrorKind::Failed, "this build of V8 hides its version");
  const auto* release = std::ranges::find_if(
      releases, [&](const Release& each) { return each.major == major && each.minor == minor; });
  if (release == releases.end()) {
    return fail(ErrorKind::Failed, "V8 {}.{} is not that of Node.js 20, 22 or 24", *major, *minor);
  }
  if (v8.exported("v8dbg_TaggedSize") != 8) {
    return fail(ErrorKind::Failed, "this build of V8 compresses its pointers");
  }
  v8.choose(release - releases.begin());

  Metadata found{};
  found.release = release - releases.begin();
  read_functions(v8, found);
  read_code(v8, found);
  if (!read_types(v8, found)) {
    return fail(ErrorKind::Failed, "this build of V8 lacks part of its postmortem metadata");
  }
  const auto builtins = find_builtins(file);
  if (!builtins) return fail(ErrorKind::Failed, "V8's builtins are not where they should be");
  found.walker.builtins_start = builtins->start;
  found.walker.builtins_end = builtins->end;
  return found;
}

}  // namespace wick::runtime::v8
