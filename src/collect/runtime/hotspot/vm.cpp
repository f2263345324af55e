#include "runtime/hotspot/vm.hpp"

#include "base/text.hpp"
#include "runtime/hotspot/classes.hpp"
#include "runtime/hotspot/continuations.hpp"
#include "runtime/hotspot/machine_code.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr size_t max_interpreter_bytes = 4 << 20;
constexpr size_t max_codelets = 1024;
constexpr uint64_t max_flags = 4096;
constexpr size_t max_stub_variables = 512;

void find_walker_fields(Lookup& at, wick_hotspot_layout& layout) {
  layout.heap_block_bytes = at("HeapBlock");
  layout.blob_size = at("CodeBlob::_size");
  layout.blob_header_size = at("CodeBlob::_header_size");
  layout.blob_frame_size = at("CodeBlob::_frame_size");
  layout.blob_frame_complete = at("CodeBlob::_frame_complete_offset");
  layout.blob_code = at("CodeBlob::_code_offset", "CodeBlob::_code_begin");
  layout.code_is_offset = at.has("CodeBlob::_code_offset") ? 1 : 0;
  layout.nmethod_bytes = at("nmethod");
  layout.nmethod_compile_id = at("nmethod::_compile_id");
  layout.nmethod_stubs = at("nmethod::_stub_offset");
  layout.nmethod_original_pc = at("nmethod::_orig_pc_offset");
  layout.method_const = at("Method::_constMethod");
  layout.const_method_bytes = at("ConstMethod");
  layout.const_method_pool = at("ConstMethod::_constants");
  layout.const_method_code_size = at("ConstMethod::_code_size");
  layout.const_method_name = at("ConstMethod::_name_index");
  layout.pool_holder = at("ConstantPool::_pool_holder");
  layout.class_name = at("Klass::_name");
  // The hash is the upper half of the newer field.
  layout.symbol_hash = at("Symbol::_hash_and_refcount", "Symbol::_identity_hash") +
                       (at.has("Symbol::_hash_and_refcount") ? 2 : 0);
}

void find_nmethod_fields(Lookup& at, Fields& fields) {
  fields.nmethod_method = at("nmethod::_method", "CompiledMethod::_method");
  fields.nmethod_tier = at("nmethod::_comp_level");
  fields.nmethod_pcs = at("nmethod::_scopes_pcs_offset");
  if (!at.has("nmethod::_immutable_data")) {
    fields.nmethod_pcs_end = at("nmethod::_dependencies_offset");
    fields.nmethod_scopes =
        at("CompiledMethod::_scopes_data_begin", "nmethod::_scopes_data_offset");
    if (at.has("CompiledMethod::_scopes_data_begin"))
      fields.nmethod_format = NmethodFormat::Pointed;
    fields.nmethod_metadata = at("nmethod::_metadata_offset");
    return;
  }
  fields.nmethod_scopes_base = at("nmethod::_immutable_data");
  fields.nmethod_pcs_end = fields.nmethod_scopes = at("nmethod::_scopes_data_offset");
  if (at.has("CodeBlob::_mutable_data")) {
    fields.nmethod_format = NmethodFormat::Mutable;
    fields.nmethod_metadata_base = at("CodeBlob::_mutable_data");
    fields.nmethod_metadata = at("CodeBlob::_relocation_size");
  } else {
    fields.nmethod_format = NmethodFormat::Immutable;
    fields.nmethod_metadata_base = at("CodeBlob::_data_offset");
    fields.nmethod_metadata = at("nmethod::_metadata_offset");
  }
}

Fields find_naming_fields(Lookup& at, int jdk) {
  Fields fields{
      .heap_block_used = at("HeapBlock::Header::_used"),
      .blob_name = at("CodeBlob::_name"),
      .pc_desc_bytes = at("PcDesc"),
      .pc_desc_offset = at("PcDesc::_pc_offset"),
      .pc_desc_scope = at("PcDesc::_scope_decode_offset"),
      .const_method_size = at("ConstMethod::_constMethod_size"),
      .const_method_flags = at("ConstMethod::_flags._flags", "ConstMethod::_flags"),
      .pool_bytes = at("ConstantPool"),
      .pool_length = at("ConstantPool::_length"),
      .source_file_index =
          at("ConstantPool::_source_file_name_index", "InstanceKlass::_source_file_name_index"),
      .symbol_length = at("Symbol::_length"),
      .symbol_body = at("Symbol::_body"),
      .source_file_is_in_pool = at.has("ConstantPool::_source_file_name_index"),
      .numbers_skip_zero = jdk >= 20,
  };
  find_nmethod_fields(at, fields);
  return fields;
}

std::vector<uint64_t> list_heaps(Lookup& at, const Memory& memory) {
  if (at.has("CodeCache::_heap")) return {at.read_static("CodeCache::_heap")};
  const uint64_t list = at.read_static("CodeCache::_heaps");
  const auto count =
      at.read<uint32_t>(list, "GrowableArrayBase::_len", "GenericGrowableArray::_len");
  const uint64_t data = at.read(list, "GrowableArray<int>::_data");
  std::vector<uint64_t> heaps;
  for (uint32_t i = 0; i < count && count <= WICK_HOTSPOT_HEAPS; ++i)
    heaps.push_back(memory.read<uint64_t>(data + i * sizeof(uint64_t)).value_or(0));
  return heaps;
}

bool find_heaps(Lookup& at, const Memory& memory, wick_hotspot_layout& layout) {
  layout.code_cache = {UINT64_MAX, 0};
  size_t count = 0;
  for (const uint64_t heap : list_heaps(at, memory)) {
    const uint64_t space = heap + at("CodeHeap::_memory");
    const wick_hotspot_range range = {at.read(space, "VirtualSpace::_low_boundary"),
                                      at.read(space, "VirtualSpace::_high_boundary")};
    layout.heaps[count++] = {
        range, at.read(heap + at("CodeHeap::_segmap"), "VirtualSpace::_low_boundary")};
    layout.segment_bits = at.read<uint8_t>(heap, "CodeHeap::_log2_segment_size");
    layout.code_cache = {std::min(layout.code_cache.begin, range.begin),
                         std::max(layout.code_cache.end, range.end)};
  }
  return layout.code_cache.begin < layout.code_cache.end;
}

// The interpreter is a queue of codelets, which is trimmed to fit once the last is written. JDK 8
// does not trim it, but writes the method entries before the rest.
bool find_interpreter(Lookup& at, const Memory& memory, wick_hotspot_layout& layout) {
  const uint64_t queue = at.read_static("AbstractInterpreter::_code");
  const uint64_t begin = at.read(queue, "StubQueue::_stub_buffer");
  const auto size = at.read<uint32_t>(queue, "StubQueue::_queue_end");
  const auto limit = at.read<uint32_t>(queue, "StubQueue::_buffer_limit");
  if (size == 0 || (size != limit && layout.is_jdk_8 == 0)) return false;
  const auto code = memory.read_bytes(begin, size, max_interpreter_bytes);
  if (!code) return false;
  layout.interpreter = {begin, begin + limit};

  size_t framed = 0;
  for (uint32_t offset = 0, count = 0; offset < size && count < max_codelets; ++count) {
    const std::string_view rest = std::string_view(*code).substr(offset);
    const auto bytes = field_of<uint32_t>(rest, at("InterpreterCodelet::_size"));
    if (bytes == 0 || bytes > rest.size()) return false;
    const auto description =
        read_c_string(memory, field_of<uint64_t>(rest, at("InterpreterCodelet::_description")));
    if (description && description->starts_with("method entry point")) {
      if (layout.entries.end == 0) layout.entries.begin = offset;
      layout.entries.end = offset + bytes;
      const auto linked = end_of_frame_link(rest.substr(0, bytes), layout);
      if (linked && framed < WICK_HOTSPOT_FRAMED_ENTRIES) {
        layout.framed[framed++] = {offset + *linked, offset + bytes};
      }
    } else if (layout.entries.end != 0) {
      return framed > 0;
    }
    offset += bytes;
  }
  return false;
}

// Those of the wanted ones that it has.
std::map<std::string, bool, std::less<>> read_flags(Lookup at, const Memory& memory) {
  constexpr auto wanted = std::to_array<std::string_view>(
      {"DebugNonSafepoints", "UseCountedLoopSafepoints", "UseCompressedOops",
       "UseCompressedClassPointers", "UseCompactObjectHeaders"});
  const Memory::Batch batch(memory);
  const uint64_t flags = at.read_static("JVMFlag::flags", "Flag::flags");
  const uint64_t count = at.read_static("JVMFlag::numFlags", "Flag::numFlags");
  const uint64_t stride = at("JVMFlag", "Flag");
  std::map<std::string, bool, std::less<>> found;
  for (uint64_t i = 0; i < std::min(count, max_flags); ++i) {
    const uint64_t flag = flags + i * stride;
    const auto name = read_c_string(memory, at.read(flag, "JVMFlag::_name", "Flag::_name"));
    if (name && std::ranges::count(wanted, *name) != 0)
      found[*name] = memory.read<uint8_t>(at.read(flag, "JVMFlag::_addr", "Flag::_addr")) == 1;
  }
  return found;
}

Failure unreadable(std::string_view release, std::string_view reason) {
  return fail(ErrorKind::Failed, "HotSpot {} {}, so it cannot be read", printable(release), reason);
}

}  // namespace

Result<Vm> read_vm(const Memory& memory, const TableSymbols& symbols, uint64_t bias) {
  const auto starting = fail(ErrorKind::Unavailable, "its JVM has not started");
  // The tables are filled in as the library loads. Only those read after the JVM was seen running
  // are sure to be whole.
  const auto running = VmStructs::read(memory, symbols, bias).find("AbstractInterpreter::_code");
  if (!running || memory.read<uint64_t>(*running).value_or(0) == 0) return starting;
  const VmStructs tables = VmStructs::read(memory, symbols, bias);

  Lookup at(tables, memory);
  const auto release = read_c_string(memory, at.read_static("Abstract_VM_Version::_s_vm_release"));
  if (!release) return fail(ErrorKind::Gone, "its JVM has ended");
  if (!at.has("ConstantPool")) return unreadable(*release, "is from JDK 7 or older");
  // JDK 8 calls itself HotSpot 25.
  const int jdk = at.has("CodeCache::_heap")
                      ? 8
                      : at.read_static<int32_t>("Abstract_VM_Version::_vm_major_version");

  Vm vm{.fields = find_naming_fields(at, jdk),
        .stub_variables = tables.starting_with("StubRoutines::_"),
        .perf_data_start = tables.find("PerfMemory::_start").value_or(0),
        .perf_data_top = tables.find("PerfMemory::_top").value_or(0),
        .heap = tables.find("Universe::_collectedHeap").value_or(0),
        .heap_collections = tables.find("CollectedHeap::_total_collections").value_or(0)};
  if (vm.stub_variables.size() > max_stub_variables) vm.stub_variables.resize(max_stub_variables);
  find_walker_fields(at, vm.layout);
  vm.layout.is_jdk_8 = jdk == 8 ? 1 : 0;
  vm.layout.call_stub_return = at.read_static("StubRoutines::_call_stub_return_address");
  const bool is_ready = find_interpreter(at, memory, vm.layout) &&
                        find_heaps(at, memory, vm.layout) && vm.layout.call_stub_return != 0;
  if (!at.missing().empty()) return unreadable(*release, "does not describe " + at.missing());
  if (!is_ready) return starting;
  auto flags = read_flags(Lookup(tables, memory), memory);
  // C2 records a counted loop if it has a safepoint, as under G1, ZGC and Shenandoah from JDK 10
  // on.
  vm.records_loops =
      flags["DebugNonSafepoints"] || (jdk >= 10 && flags["UseCountedLoopSafepoints"]);
  flags.try_emplace("UseCompressedClassPointers", true);
  vm.objects = find_object_fields(Lookup(tables, memory), jdk,
                                  {flags["UseCompressedOops"], flags["UseCompressedClassPointers"],
                                   flags["UseCompactObjectHeaders"]});
  if (jdk >= 21) {
    const auto chunks = find_chunks(Lookup(tables, memory), memory, vm);
    if (!chunks) return starting;
    vm.layout.chunks = *chunks;
  }
  return vm;
}

}  // namespace wick::runtime::hotspot
