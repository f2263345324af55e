#include "query/verdict/lines.hpp"

#include <algorithm>

namespace wick::query {

Spending spending_of(const SampledSide& side, SharedId function, std::optional<SharedId> callee) {
  const auto shared = [&](const Call& call) { return side.shared[call.function]; };
  const auto is_own = [&](const Call& call) { return side.functions.counts_as_own(call.function); };
  Spending spending;
  for (const StackSample::Stack& stack : side.sample.stacks()) {
    const auto found =
        std::ranges::find(stack.calls.rbegin(), stack.calls.rend(), function, shared);
    if (found == stack.calls.rend()) continue;
    spending.total += stack.value;
    if (found->line == 0) continue;
    const std::span below(found.base(), stack.calls.end());
    const bool is_there = callee ? std::ranges::count(below, *callee, shared) > 0
                                 : std::ranges::none_of(below, is_own);
    const double samples = static_cast<double>(stack.value) / side.weight;
    Spending::Line& line =
        spending.lines[int64_t{found->line} - side.functions[found->function].start_line];
    line = {line.there + (is_there ? samples : 0), line.all + samples, found->line};
  }
  return spending;
}

uint32_t busiest_line(const Spending& spending) {
  const auto found = std::ranges::max_element(spending.lines, {}, [](const auto& each) {
    return std::pair(each.second.there, each.second.all);
  });
  return found == spending.lines.end() ? 0 : found->second.number;
}

uint32_t grown_line(const Spending& base, const Spending& next, double ratio) {
  constexpr double most_lost = 0.25;
  Spending growth = next;
  double had = 0;
  double lost = 0;
  for (const auto& [distance, old] : base.lines) {
    Spending::Line& line = growth.lines[distance];
    had += ratio * old.all;
    lost += std::max(ratio * old.all - line.all, 0.0);
    line.there -= ratio * old.there;
    line.all -= ratio * old.all;
  }
  std::erase_if(growth.lines, [](const auto& each) { return each.second.number == 0; });
  return busiest_line(lost > most_lost * had ? next : growth);
}

}  // namespace wick::query
