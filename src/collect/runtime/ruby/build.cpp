#include "runtime/ruby/build.hpp"

#include "elf/eh_frame.hpp"
#include "runtime/file_facts.hpp"

namespace wick::runtime::ruby {
namespace {

constexpr uint64_t least_core_bytes = 12 << 10;
constexpr size_t max_callees = 64;

std::vector<elf::Export> callees_of(const elf::ElfFile& file, std::optional<elf::Export> function) {
  elf::EhFrame functions(file);
  std::vector<elf::Export> callees;
  for (const elf::Address callee : references_of(file, function).callees) {
    const auto range = functions.function_around(callee);
    if (range && range->first == callee) callees.push_back({callee, range->second - callee});
    if (callees.size() == max_callees) break;
  }
  return callees;
}

// From 3.3 neither is exported. The loop is what rb_iseq_eval calls last, and the core holds every
// instruction, which makes it the one large function that the loop calls.
void find_loop(const elf::ElfFile& file, const elf::Exports& exports, wick_ruby_layout& layout) {
  const auto exported = exports.find("rb_vm_exec");
  for (const elf::Export& loop :
       exported ? std::vector{*exported} : callees_of(file, exports.find("rb_iseq_eval"))) {
    for (const elf::Export& core : callees_of(file, loop)) {
      if (core.size < std::max<uint64_t>(least_core_bytes, layout.core.size + 1)) continue;
      layout.loop = span_of(file, loop);
      layout.core = span_of(file, core);
      layout.cold_core = find_cold_part(file, core);
    }
  }
}

}  // namespace

Result<Build> describe_build(const elf::ElfFile& file, const elf::Exports& exports) {
  const auto [major, minor] =
      read_exported<std::array<uint32_t, 2>>(file, exports, "ruby_api_version")
          .value_or(std::array<uint32_t, 2>{});
  const auto place_of = [&](std::string_view name) {
    return from_base(file, exports.find(name).value_or(elf::Export()).address);
  };
  Build build{.data = find_data(file),
              .object_class = place_of("rb_cObject"),
              .release = 10 * major + minor};
  if (build.release < 31 || build.release > 40)
    return fail(ErrorKind::Failed, "it runs Ruby {}.{}, and Wick reads 3.1 to 4.0", major, minor);
  build.layout.text = find_text(file);
  build.layout.frame_bytes = build.release < 33 ? 64 : 56;
  find_loop(file, exports, build.layout);
  if (build.layout.loop.size == 0)
    return fail(ErrorKind::Failed, "this Ruby does not run its code in a way that Wick knows");
  if (build.release == 32) {
    build.vm = place_of("ruby_current_vm_ptr");
    const auto fields = references_of(file, exports.find("rb_shape_get_shape_by_id")).fields;
    if (!fields.empty()) build.vm_shapes = static_cast<uint32_t>(fields.back());
  }
  return build;
}

}  // namespace wick::runtime::ruby
