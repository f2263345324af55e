#include "golang/sites.hpp"

namespace wick::golang {
namespace {

constexpr size_t max_cached_sites = 32768;
constexpr size_t max_new_sites = 8192;
constexpr uint64_t site_read_budget = 1 << 30;

bool is_runtime_name(std::string_view name) {
  return name.starts_with("runtime.") || name.starts_with("internal/runtime/") ||
         name.starts_with("runtime/internal/");
}

}  // namespace

Sites::Sites(const elf::ElfFile& file, elf::GoTable& table, SiteCache& cache)
    : file_(file), table_(table), cache_(cache), reader_(file, site_read_budget) {
  if (cache_.size() >= max_cached_sites) cache_ = SiteCache();
}

const Site* Sites::find(elf::Address address) {
  if (const auto known = cache_.find(address); known != cache_.end()) return &known->second;
  if (added_ == max_new_sites) return nullptr;
  ++added_;
  Site site = look_up(address);
  return reader_.exhausted() ? nullptr : &cache_.emplace(address, std::move(site)).first->second;
}

Site Sites::look_up(elf::Address address) {
  if (!file_.offset_of(address)) return {};
  const auto function = table_.function_at(reader_, address);
  if (!function || address < function->entry) return {};
  const std::string name = table_.name_of(reader_, *function);
  const auto inlined = table_.inlined_at(reader_, *function, address);
  Site site{.frame_bytes = table_.value_at(reader_, *function, function->sp_deltas, address),
            .is_go = true,
            .is_entry = address == function->entry,
            .precedes_entry = address + 1 == function->end,
            .is_root = (function->flags & elf::GoFunction::top_frame) != 0,
            .switches_stack = (function->flags & elf::GoFunction::writes_sp) != 0,
            .is_injected = name == "runtime.asyncPreempt" || name.starts_with("runtime.sigpanic") ||
                           name.starts_with("runtime.debugCallV"),
            .in_runtime = is_runtime_name(inlined.empty() ? name : inlined.front().name),
            .starts_program =
                !is_runtime_name(name) || name == "runtime.main" || name == "runtime.corostart"};
  for (const elf::GoInlinedFrame& frame : inlined) site.inlined_calls.push_back(frame.call);
  return site;
}

}  // namespace wick::golang
