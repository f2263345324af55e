#include "runtime/v8/metadata.hpp"

#include <cstring>

#include "elf/exports.hpp"
#include "runtime/v8/builtins.hpp"
#include "runtime/v8/isolate.hpp"

namespace wick::runtime::v8 {
namespace {

// Releases of V8, as 100 * major + minor. Each Node.js keeps one for life.
enum Release : uint32_t {
  Node18 = 1002,
  Node20 = 1103,
  Node21 = 1108,
  Node22 = 1204,
  Node23 = 1209,
  Node24 = 1306,
  Node25 = 1401,
  Node26 = 1406,
};

// TranslationOpcodeOperandCount, which only Maglev's code needs.
std::string_view translation_operands_of(uint32_t release) {
  if (release < Node21 || release > Node26) return "";
  if (release < Node23) return "5333213432103311111111111111111101111121";
  return release < Node24 ? "53332134332100331111111111111111111101111121"
                          : "643321343331003311101111111111111111101111121";
}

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

  void choose(uint32_t release) { release_ = release; }
  bool since(Release first) const { return release_ >= first; }

  // `otherwise` holds for the releases that Wick has seen. Any later one must speak for itself.
  uint32_t get(std::string_view name, uint32_t otherwise) {
    const auto value = exported(fmt::format("v8dbg_{}", name));
    if (!value && release_ > Node26) missing_ = name;
    return value.value_or(otherwise);
  }

  // Builds number their types differently, so there is no default. No object has the type given
  // for a missing one.
  uint32_t type(std::string_view name, bool is_needed = true) {
    const auto value = exported(fmt::format("v8dbg_type_{}_TYPE", name));
    if (!value && is_needed) missing_ = name;
    return value.value_or(1 << 16);
  }

  const std::string& missing() const { return missing_; }

 private:
  const elf::ElfFile& file_;
  elf::Exports exports_;
  uint32_t release_ = 0;
  std::string missing_;
};

void read_functions(Constants& v8, Metadata& found) {
  wick_v8_layout& walker = found.walker;
  const uint32_t added = v8.since(Node23) ? 8 : 0;  // a second field of data
  walker.map_type = v8.get("class_Map__instance_type__uint16_t", 12);
  walker.function_shared =
      v8.get("class_JSFunction__shared__SharedFunctionInfo", v8.since(Node21) ? 32 : 24);
  walker.shared_script = v8.get("class_SharedFunctionInfo__script__Tagged_HeapObject_", 32 + added);
  // shared-function-info.tq: the two ids follow the flags.
  const uint32_t flags = v8.get("class_SharedFunctionInfo__flags__int", 48 + added);
  walker.shared_literal_id = flags + 4;
  walker.shared_unique_id = v8.since(Node21) ? flags + 8 : 0;
  // script.tq: the id follows the line ends. This is the half of a Smi that holds its value.
  walker.script_id = v8.get("class_Script__line_ends__Object", 56) + 12;
  walker.bytecode_start =
      v8.get("class_BytecodeArray__data__uintptr_t", v8.since(Node22) ? 64 : 54);
  walker.regexp_frame_type = v8.get("frametype_IrregexpFrame", WICK_V8_NO_FRAME_TYPE);
  walker.wasm_frame_type = v8.get("frametype_WasmFrame", WICK_V8_NO_FRAME_TYPE);

  found.shared_data = 8;
  found.shared_name =
      v8.get("class_SharedFunctionInfo__name_or_scope_info__Tagged_NameOrScopeInfoT_", 16 + added);
  found.script_source = v8.get("class_Script__source__Object", 8);
  found.script_name = v8.get("class_Script__name__Object", 16);
  found.script_line_offset = found.script_name + 8;
  found.script_url = v8.since(Node20) ? 112 : 104;  // script.tq: source_url
  found.debug_info_script = 24;                     // debug-objects.tq, until V8 11.3
  found.scope_local_count = 8 + 8 * v8.get("scopeinfo_idx_ncontextlocals", 2);
  found.scope_locals = 8 + 8 * v8.get("scopeinfo_idx_first_vars", v8.since(Node23) ? 5 : 3);
  found.bytecode_positions = v8.since(Node22) ? 24 : 32;  // bytecode-array.tq
  found.position_flags = v8.since(Node25) ? 2 : 1;
}

// Until V8 11, the instructions follow the Code itself.
void read_code(Constants& v8, Metadata& found) {
  found.stream_header = v8.since(Node20)
                            ? v8.get("class_InstructionStream__instruction_start__uintptr_t", 32)
                            : v8.get("class_Code__instruction_start__uintptr_t", 128);
  found.code_deoptimization = v8.since(Node21) ? 8 : 16;  // code.h
  found.code_positions = found.code_deoptimization + 8;
  const bool is_node_21 = v8.since(Node21) && !v8.since(Node22);
  found.code_start = v8.get("class_Code__instruction_start__Address", is_node_21 ? 32 : 40);
  found.code_flags =
      v8.get("class_Code__flags__uint32_t", found.code_start + (v8.since(Node24) ? 12 : 8));
  found.code_size =
      v8.get("class_Code__instruction_size__int", found.code_flags + (v8.since(Node21) ? 4 : 8));
  found.safepoint_count = v8.since(Node24) ? 4 : 0;  // maglev-safepoint-table.h
  found.baseline_kind = v8.get("CodeKindBaseline", 11);
  found.literals_index = v8.get("DeoptimizationDataLiteralArrayIndex", 2);
  found.inlinings_index = v8.get("DeoptimizationDataInliningPositionsIndex", 7);
}

void read_types(Constants& v8, Metadata& found) {
  found.walker.bytecode_type = v8.type("BytecodeArray__BYTECODE_ARRAY");
  found.shared_type = v8.type("SharedFunctionInfo__SHARED_FUNCTION_INFO");
  found.script_type = v8.type("Script__SCRIPT");
  found.scope_type = v8.type("ScopeInfo__SCOPE_INFO");
  found.code_type = v8.type("Code__CODE");
  found.stream_type =
      v8.since(Node20) ? v8.type("InstructionStream__INSTRUCTION_STREAM") : found.code_type;
  found.bytes_type = v8.type("ByteArray__BYTE_ARRAY");
  found.debug_info_type = v8.type("DebugInfo__DEBUG_INFO", false);
  found.interpreter_data_type = v8.type("InterpreterData__INTERPRETER_DATA", false);
  found.shared_wrapper_type =
      v8.type("SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER", false);
  found.trusted_bytes_type = v8.type("TrustedByteArray__TRUSTED_BYTE_ARRAY", false);
}

}  // namespace

std::string_view Metadata::translation_operands() const {
  return translation_operands_of(release);
}

bool Metadata::is_known_release() const {
  return release <= Node26;
}

bool Metadata::keeps_context_frames() const {
  return release >= Node24;
}

bool Metadata::is_sound() const {
  return position_flags <= 2 && walker.builtins_start <= walker.builtins_end &&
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
  Metadata found{};
  found.release = 100 * *major + *minor;
  if (found.release < Node18) return fail(ErrorKind::Failed, "its V8 is older than Node.js 18's");
  if (v8.exported("v8dbg_TaggedSize") != 8) {
    return fail(ErrorKind::Failed, "this build of V8 compresses its pointers");
  }
  v8.choose(found.release);
  read_functions(v8, found);
  read_code(v8, found);
  read_types(v8, found);
  if (!v8.missing().empty())
    return fail(ErrorKind::Failed, "V8 {}.{} does not describe {}", *major, *minor, v8.missing());
  const auto builtins = find_builtins(file);
  if (!builtins) return fail(ErrorKind::Failed, "V8's builtins are not where they should be");
  found.walker.builtins_start = builtins->start;
  found.walker.builtins_end = builtins->end;
  // The reader of spans knows the bits of a property's details only as they are here.
  if (v8.exported("v8dbg_prop_index_shift") == 19) {
    found.spans = {
        .frame = find_context_frame(file),
        .map_type = v8.type("JSMap__JS_MAP", false),
        .descriptors = v8.get("class_Map__instance_descriptors_offset", 40),
        .descriptors_header = v8.get("class_DescriptorArray__header_size__uintptr_t", 24)};
  }
  found.bytecode_sizes = find_bytecode_sizes(file);
  return found;
}

}  // namespace wick::runtime::v8
