// Where one JVM keeps what Wick reads, as its VMStructs and its code cache say.
#pragma once

#include "runtime/hotspot/layout.h"
#include "runtime/hotspot/spans_layout.h"
#include "runtime/hotspot/vm_structs.hpp"

namespace wick::runtime::hotspot {

// No structure that is read whole is larger, and no field lies further into one.
constexpr size_t max_struct_bytes = 1024;

// How an nmethod finds its scopes and metadata.
enum class NmethodFormat {
  Inline,     // all follow its code
  Pointed,    // from JDK 9 to 22, it has the address of the scopes and not their offset
  Immutable,  // JDK 23 moved the scopes out
  Mutable,    // JDK 25 moved the metadata out too
};

// Offsets and sizes that only naming needs.
struct Fields {
  uint16_t heap_block_used = 0;
  uint16_t blob_name = 0;
  uint16_t nmethod_method = 0;
  uint16_t nmethod_tier = 0;
  uint16_t nmethod_pcs = 0;
  uint16_t nmethod_pcs_end = 0;
  uint16_t nmethod_scopes = 0;
  uint16_t nmethod_scopes_base = 0;
  uint16_t nmethod_metadata = 0;
  uint16_t nmethod_metadata_base = 0;
  uint16_t pc_desc_bytes = 0;
  uint16_t pc_desc_offset = 0;
  uint16_t pc_desc_scope = 0;
  uint16_t const_method_size = 0;
  uint16_t const_method_flags = 0;
  uint16_t pool_bytes = 0;
  uint16_t pool_length = 0;
  uint16_t source_file_index = 0;
  uint16_t symbol_length = 0;
  uint16_t symbol_body = 0;
  bool source_file_is_in_pool = false;  // since JDK 15; in the class before
  bool numbers_skip_zero = false;       // since JDK 20
  NmethodFormat nmethod_format = NmethodFormat::Inline;
};

// Offsets in a Klass, and the layout of objects as far as VMStructs gives it.
struct ObjectFields {
  wick_hotspot_objects layout{};
  uint64_t class_base = 0;
  uint8_t class_bits = 0;  // by which a narrow class pointer is shifted
  uint16_t super = 0;
  uint16_t subclass = 0;
  uint16_t sibling = 0;
  uint16_t mirror = 0;
  uint16_t constants = 0;
  uint16_t fields = 0;
  uint16_t field_count = 0;  // until JDK 20; from 21 they are a stream
  bool mirror_is_handle = false;
  bool is_known = false;
};

struct Vm {
  wick_hotspot_layout layout{};
  Fields fields;
  ObjectFields objects;
  // The variables of StubRoutines, by name. Each comes to hold a stub's entry.
  std::vector<std::pair<std::string, uint64_t>> stub_variables;
  // The variables that hold the bounds of the performance data.
  uint64_t perf_data_start = 0;
  uint64_t perf_data_top = 0;
  uint64_t heap = 0;  // the variable that points to the CollectedHeap
  uint64_t heap_collections = 0;
  // Whether the optimising compiler says which inlined method a counted loop belongs to.
  bool records_loops = true;
};

// Unavailable until the JVM has generated its interpreter.
[[nodiscard]] Result<Vm> read_vm(const Memory& memory, const TableSymbols& symbols, uint64_t bias);

// A field of a structure that was read whole. Zero if it is not all there.
template <typename T>
T field_of(std::string_view bytes, size_t offset) {
  T value{};
  if (offset + sizeof value <= bytes.size())
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value, offset);
  return value;
}

}  // namespace wick::runtime::hotspot
