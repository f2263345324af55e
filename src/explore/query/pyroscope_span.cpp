#include "query/pyroscope_span.hpp"

#include "formats/spelling.hpp"
#include "profile/builder.hpp"
#include "query/absence.hpp"

namespace wick::query {

Failure refuse_ids() {
  return fail(ErrorKind::Invalid,
              "from Pyroscope, Wick reads only the profile of one span: give --span, or ask the "
              "history of the host");
}

Result<Selected> read_span(pyroscope::Querier& querier, const Selector& selector,
                           const std::set<std::string>& type_ids) {
  Labels labels = selector.all_labels();
  auto span = labels.extract(std::string(any_span_label));
  if (!span) span = labels.extract(std::string(span_id_label));
  if (!span ||
      std::ranges::any_of(labels, [](const auto& label) { return is_id_label(label.first); }))
    return refuse_ids();
  ProfileBuilder builder;
  ValueType measured;
  const auto add = [&](const pyroscope::Scope& /*scope*/, const pyroscope::CallTree& tree) {
    std::vector<FrameId> stack;
    for (const auto& node : std::span(tree.nodes).subspan(std::min<size_t>(1, tree.nodes.size()))) {
      stack.resize(node.depth - 1);
      stack.push_back(builder.frame(tree.names[node.name]));
      if (node.self > 0) builder.add(stack, node.self);
    }
    return Result<>();
  };
  for (const std::string& id : type_ids) {
    measured = pyroscope::type_of(id);
    TRY(querier.span_trees(
        id,
        TRY(querier.scopes(id, labels,
                           pyroscope::Span::of(selector.range.from, selector.range.to))),
        span.mapped(), add));
  }
  Selected selected{std::move(builder).finish()};
  if (selected.profile.samples.empty()) return explain_unmatched(selector, "", {});
  formats::infer_from_spelling(selected.profile);
  selected.profile.labels = labels;
  selected.profile.value_type = measured;
  if (span.key() == any_span_label)
    selected.metadata.warnings.emplace_back(
        "Pyroscope does not know a span's children, so their samples are left out");
  return selected;
}

}  // namespace wick::query
