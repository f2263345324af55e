#include "runtime/dotnet/offsets.hpp"

#include <elf.h>

#include <nlohmann/json.hpp>

#include "runtime/file_facts.hpp"

namespace wick::runtime::dotnet {
namespace {

constexpr uint64_t max_description_bytes = 1 << 20;
constexpr uint64_t max_constant_bytes = 16 << 20;

// The file's constants from `start` up to a NUL. Its own pointers are empty until it is loaded.
std::string find_constant(const elf::ElfFile& file, std::string_view start) {
  constexpr uint64_t piece_bytes = 256 << 10;
  const uint64_t end = std::min(file.size(), max_constant_bytes);
  for (uint64_t at = 0; at < end; at += piece_bytes - start.size()) {
    const auto piece = file.read(at, std::min(piece_bytes, end - at), piece_bytes);
    const auto* found = piece ? static_cast<const uint8_t*>(memmem(piece->data(), piece->size(),
                                                                   start.data(), start.size()))
                              : nullptr;
    if (found == nullptr) continue;
    at += found - piece->data();
    const auto rest =
        file.read(at, std::min(max_description_bytes, end - at), max_description_bytes);
    return rest ? std::string(rest->begin(), std::ranges::find(*rest, 0)) : "";
  }
  return {};
}

// False if it lacks one.
bool use_description(const nlohmann::json& description, Offsets& offsets) {
  bool has_all = true;
  const auto field = [&](const char* type, const char* name) -> uint32_t {
    const nlohmann::json::json_pointer path(fmt::format("/types/{}/{}", type, name));
    has_all = has_all && description.contains(path) && description[path].is_number_unsigned();
    return has_all ? description[path].get<uint32_t>() : 0;
  };
  offsets.module_image = field("Module", "Base");
  offsets.module_precompiled = field("Module", "ReadyToRunInfo");
  offsets.precompiled_functions = field("ReadyToRunInfo", "RuntimeFunctions");
  offsets.precompiled_methods =
      field("ReadyToRunInfo", "EntryPointToMethodDescMap") + field("HashMap", "Buckets");
  offsets.precompiled_composite = field("ReadyToRunInfo", "CompositeInfo");
  offsets.header_method = field("RealCodeHeader", "MethodDesc");
  offsets.heap_start = field("CodeHeapListNode", "MapBase");
  offsets.dynamic_name = field("DynamicMethodDesc", "MethodName");
  offsets.type_module = field("MethodTable", "Module");
  // What the reader takes for granted.
  return field("RangeSection", "HeapList") == 40 && field("RangeSection", "R2RModule") == 32 &&
         field("RangeSectionFragment", "RangeSection") == 24 &&
         field("MethodDescChunk", "!") == 24 &&
         field("MethodDescChunk", "FlagsAndTokenRange") == 18 && field("MethodDesc", "Flags") == 6;
}

}  // namespace

std::optional<Result<Offsets>> find_offsets(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  // Its first entry leads to the map.
  const auto globals = exports.find("g_dacTable");
  if (!globals) return std::nullopt;
  if (file.machine() != EM_X86_64) return fail(ErrorKind::Failed, "Wick reads .NET only on x86-64");
  const std::string version = find_constant(file, "@(#)Version ").substr(0, 24);
  const size_t digits = version.find_first_of("0123456789");
  const int release = digits == std::string::npos ? 0 : std::atoi(version.c_str() + digits);
  Offsets offsets{.code_map = from_base(file, globals->address), .release = 10};
  const bool is_described = exports.find("DotNetRuntimeContractDescriptor").has_value();
  const auto description = nlohmann::json::parse(
      is_described ? find_constant(file, R"({"version":0,"baseline")") : "", nullptr, false);
  if (Offsets described = offsets;
      description.is_object() && use_description(description, described))
    return described;
  if (release == 9) {
    offsets.release = 9;
    offsets.module_image = 288;
    offsets.module_precompiled = 984;
  } else if (release == 8) {
    offsets.release = 8;
    offsets.module_precompiled = 1152;
    offsets.dynamic_name = 24;
  } else {
    return fail(ErrorKind::Failed, "it runs .NET {}, which Wick cannot read", release);
  }
  return offsets;
}

}  // namespace wick::runtime::dotnet
