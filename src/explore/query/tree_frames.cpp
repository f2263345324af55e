#include "query/tree_frames.hpp"

#include <algorithm>
#include <map>

#include "formats/spelling.hpp"
#include "formats/spelling/origin.hpp"
#include "profile/builder.hpp"
#include "query/functions/subject.hpp"
#include "query/metadata.hpp"

namespace wick::query {
namespace {

using pyroscope::CallTree;

// In percent of all. A smaller namesake is counted with the larger one.
constexpr double least_own_namesake = 0.1;
constexpr double least_other_namesake = 1;

// "(cart.py)" of "Cart.total (cart.py)", with a space before it.
std::string_view script_part(const FrameText& frame) {
  return frame.name.substr(formats::spelling::name_without_script(frame).size());
}

bool has_namesakes_in(const Profile& some, int64_t whole, const ReportOptions& options) {
  Subject subject(some, options, std::nullopt);
  const std::vector<FunctionId> same = subject.same_functions();
  std::vector<std::string> aliases(same.size());
  std::ranges::transform(same, aliases.begin(), alias_of);
  subject.rename(std::move(aliases));
  std::map<std::string_view, int> counts;
  return std::ranges::any_of(
      top_table(subject.with_frames(Frames::All), Detail::Functions), [&](const TopRow& row) {
        if (row.site.name.empty()) return false;
        const Function& function = subject.functions()[aliased(row.site.name)];
        const bool is_own = function.origin == Origin::Own;
        return function.kind != FrameKind::Process &&
               percent(row.total, whole) >= (is_own ? least_own_namesake : least_other_namesake) &&
               ++counts[function.name] > 1;
      });
}

}  // namespace

TreeFrames::TreeFrames(const Profile& some) : some_(some) {
  std::vector<int64_t> values(some.frames.size());
  for (const Sample& sample : some.samples) {
    for (const FrameId frame : some.stack(sample)) values[frame] += sample.value / sample.depth;
  }
  for (FrameId frame = 0; frame < some.frames.size(); ++frame) {
    if (some.frames[frame].kind == FrameKind::Process) {
      processes_.insert(some.name(frame));
      continue;
    }
    const auto offer = [&](auto& known, std::string_view key) {
      FrameId& busiest = known.try_emplace(key, frame).first.value();
      if (values[frame] > values[busiest]) busiest = frame;
    };
    offer(by_name_, some.name(frame));
    if (const auto script = script_part(some.text(frame)); !script.empty())
      offer(by_script_, script);
  }
}

Names TreeFrames::names_of(const CallTree& tree) const {
  std::vector<bool> is_called(tree.names.size());
  for (const CallTree::Node& node : tree.nodes) {
    if (node.depth > 1) is_called[node.name] = true;
  }
  ProfileBuilder builder;
  for (size_t name = 0; name < tree.names.size(); ++name) {
    FrameText frame = formats::infer_from_spelling({tree.names[name]}, !is_called[name]);
    const auto known = by_name_.find(frame.name);
    if (!is_called[name] && processes_.contains(frame.name)) {
      frame.kind = FrameKind::Process;
    } else if (known != by_name_.end()) {
      frame = some_.text(known->second);
      frame.line = frame.column = 0;
    } else if (const auto near = by_script_.find(script_part(frame)); near != by_script_.end()) {
      frame.file = some_.file(near->second);
    }
    builder.frame(frame);
  }
  return Names::of(std::move(builder).finish());
}

bool TreeFrames::needs_paths() const {
  return some_.frames.empty() ||
         std::ranges::any_of(some_.frames, [](const Frame& frame) { return frame.file != 0; });
}

StackTable stacks_of(const CallTree& tree) {
  std::vector<StackTable::Stack> stacks = {{}};
  std::vector<FrameId> frames;
  for (const CallTree::Node& node : std::span(tree.nodes).subspan(1)) {
    stacks.push_back({node.depth - 1, node.depth});
    frames.push_back(node.name);
  }
  return {std::move(stacks), std::move(frames)};
}

bool has_namesakes(const std::map<std::string, Profile>& some, const ReportOptions& options) {
  int64_t whole = 0;
  for (const auto& [service, profile] : some) whole += profile.total();
  return std::ranges::any_of(
      some, [&](const auto& each) { return has_namesakes_in(each.second, whole, options); });
}

}  // namespace wick::query
