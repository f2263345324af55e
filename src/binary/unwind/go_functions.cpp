#include "unwind/go_functions.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace wick::unwind {
namespace {

constexpr uint64_t go_read_budget = 8 << 20;
constexpr uint64_t go_decode_budget = 256 << 10;
constexpr uint64_t max_decoded_function = 64 << 10;
constexpr size_t max_delta_runs = 1 << 16;
constexpr int32_t max_go_frame = INT32_MAX - 8;

constexpr std::array<std::pair<std::string_view, GoRole>, 21> roles{{
    {"runtime.goexit", GoRole::Root},
    {"runtime.mstart", GoRole::Root},
    {"runtime.rt0_go", GoRole::Root},
    {"_rt0_amd64", GoRole::Root},
    {"_rt0_amd64_linux", GoRole::Root},
    {"_rt0_arm64_linux", GoRole::Root},
    {"runtime.asyncPreempt", GoRole::Injected},
    {"runtime.sigpanic", GoRole::Injected},
    {"runtime.sigpanic0", GoRole::Injected},
    {"runtime.debugCallV1", GoRole::Injected},
    {"runtime.debugCallV2", GoRole::Injected},
    {"runtime.sigtramp", GoRole::SignalHandler},
    {"runtime.cgoSigtramp", GoRole::SignalHandler},
    {"runtime.mcall", GoRole::Abandons},
    {"runtime.clone", GoRole::Abandons},
    {"runtime.gogo", GoRole::Abandons},
    {"gogo", GoRole::Abandons},
    {"runtime.jmpdefer", GoRole::Abandons},
    {"runtime.systemstack", GoRole::SystemStack},
    {"runtime.morestack", GoRole::MoreStack},
    {"runtime.asmcgocall", GoRole::CgoCall},
}};

GoRole role_of(std::string_view name, uint8_t flags) {
  const auto found = std::ranges::find(roles, name, &decltype(roles)::value_type::first);
  if (found != roles.end()) return found->second;
  return (flags & elf::GoFunction::top_frame) != 0 ? GoRole::Root : GoRole::Plain;
}

}  // namespace

int32_t GoLayout::delta_at(elf::Address address) const {
  const auto run = std::ranges::upper_bound(runs, address, {},
                                            [](const DeltaRun& one) { return one.range.end; });
  return run == runs.end() ? 0 : run->delta;
}

wick_rule rule_on_other_stack(GoRole role, wick_rule frame, int64_t depth_slot,
                              std::optional<uint8_t> sp_copy) {
  if (role == GoRole::Abandons) return {.kind = WICK_RULE_ROOT};
  if (frame.kind != WICK_RULE_REGISTER || frame.argument != 0)
    return {.kind = WICK_RULE_UNSUPPORTED};
  if (role == GoRole::SystemStack) {
    frame.kind = WICK_RULE_GO_SYSTEMSTACK;
  } else if (depth_slot >= 0 && depth_slot <= INT16_MAX) {
    frame.kind = WICK_RULE_GO_CGOCALL;
    frame.argument = static_cast<int16_t>(depth_slot);
  } else if (sp_copy) {
    frame.cfa_register = *sp_copy;
  } else {
    return {.kind = WICK_RULE_UNSUPPORTED};
  }
  return frame;
}

GoFunctions::GoFunctions(const elf::ElfFile& file, const elf::GoTable& table)
    : file_(file), table_(table), reader_(file, go_read_budget), decode_budget_(go_decode_budget) {}

void GoFunctions::for_each(Range view, const std::function<void(const GoLayout&)>& visit) {
  GoLayout layout;
  table_.for_each_function(reader_, view.begin, view.end, [&](const elf::GoFunction& function) {
    const std::string name = table_.name_of(reader_, function);
    layout.role = role_of(name, function.flags);
    // Go 1.16 has no flags, and the layout of its table is that of 1.17.
    const bool unflagged = table_.format() == elf::GoFormat::Go116 && name.starts_with("runtime.");
    layout.writes_sp = unflagged || (function.flags & elf::GoFunction::writes_sp) != 0;
    layout.runs.clear();
    table_.for_each_value(reader_, function, function.sp_deltas,
                          [&](elf::Address begin, elf::Address end, int32_t delta) {
                            if (delta < 0 || delta > max_go_frame) return false;
                            layout.runs.push_back({{begin, end}, delta});
                            return layout.runs.size() < max_delta_runs;
                          });
    if (!layout.runs.empty()) visit(layout);
  });
}

Code GoFunctions::code_at(Range range) {
  const auto offset = range.empty() ? std::nullopt : file_.offset_of(range.begin);
  if (!offset) return {};
  return {range.begin, reader_.bytes(static_cast<uint64_t>(*offset), range.size())};
}

Code GoFunctions::code_to_decode(Range function) {
  if (function.size() > std::min(max_decoded_function, decode_budget_)) return {};
  decode_budget_ -= function.size();
  return code_at(function);
}

}  // namespace wick::unwind
