#include "unwind/fibre_starts.hpp"

#include "elf/exports.hpp"
#include "unwind/function_symbols.hpp"

namespace wick::unwind {

std::vector<Range> fibre_starts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  std::vector<Range> starts;
  // Boost.Context's fibres return into the end of this.
  if (const auto boost = exports.find("make_fcontext"))
    starts.push_back({boost->address, boost->address + boost->size});
  if (!exports.find("PyInit__greenlet") && !exports.find("PyInit_greenlet")) return starts;
  // Before greenlet 2, the second function does the work of the first.
  for_each_function(file, {0, UINT64_MAX}, [&](Range code, std::string_view name) {
    if (name.starts_with("_ZN8greenlet12UserGreenlet15inner_bootstrap") || name == "g_initialstub")
      starts.push_back(code);
  });
  return starts;
}

}  // namespace wick::unwind
