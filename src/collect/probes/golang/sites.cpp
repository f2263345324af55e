#include "golang/sites.hpp"

namespace wick::golang {
namespace {

constexpr size_t max_cached_sites = 32768;
constexpr size_t max_new_sites = 8192;
constexpr uint64_t site_read_budget = 64 << 20;

bool is_runtime_name(std::string_view name) {
  return name.starts_with("runtime.") || name.starts_with("internal/runtime/") ||
         name.starts_with("runtime/internal/");
}

}  // namespace

CallSites::CallSites(LookUp look_up, CallSiteCache& cache)
    : look_up_(std::move(look_up)), cache_(cache) {
  if (cache_.size() >= max_cached_sites) cache_ = CallSiteCache();
}

const CallSite* CallSites::find(elf::Address address) {
  if (const auto known = cache_.find(address); known != cache_.end()) return &known->second;
  if (added_ == max_new_sites) return nullptr;
  auto site = look_up_(address);
  added_ = site ? added_ + 1 : max_new_sites;
  return site ? &cache_.emplace(address, std::move(*site)).first->second : nullptr;
}

std::optional<CallSite> read_site(const elf::ElfFile& file, elf::GoTable& table,
                                  elf::Address address) {
  elf::PagedReader reader(file, site_read_budget);
  const auto function = table.function_at(reader, address);
  if (!file.offset_of(address) || !function || address < function->entry) return CallSite();
  const std::string name = table.name_of(reader, *function);
  const auto inlined = table.inlined_at(reader, *function, address);
  CallSite site{.frame_bytes = table.value_at(reader, *function, function->sp_deltas, address),
                .is_go = true,
                .is_entry = address == function->entry,
                .precedes_entry = address + 1 == function->end,
                .is_root = (function->flags & elf::GoFunction::top_frame) != 0,
                .switches_stack = (function->flags & elf::GoFunction::writes_sp) != 0,
                .is_injected = name == "runtime.asyncPreempt" ||
                               name.starts_with("runtime.sigpanic") ||
                               name.starts_with("runtime.debugCallV"),
                .in_runtime = is_runtime_name(inlined.empty() ? name : inlined.front().name),
                .starts_program = !is_runtime_name(name) || name == "runtime.main" ||
                                  name == "runtime.corostart"};
  for (const elf::GoInlinedFrame& frame : inlined) site.inlined_calls.push_back(frame.call);
  return reader.exhausted() ? std::nullopt : std::optional(site);
}

}  // namespace wick::golang
