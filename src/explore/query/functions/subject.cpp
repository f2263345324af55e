#include "query/functions/subject.hpp"

#include <algorithm>
#include <map>

#include "profile/builder.hpp"
#include "profile/markers.hpp"
#include "query/functions/names.hpp"
#include "query/heading.hpp"
#include "query/source.hpp"

namespace wick::query {
namespace {

// The profile with other stacks, one for each sample, which may hold the added markers.
Profile restacked(const Profile& profile, const StackTable& stacks) {
  Profile other = with_heading({.strings = profile.strings,
                                .frames = profile.frames,
                                .stack_frames = stacks.frames(),
                                .label_sets = profile.label_sets},
                               profile);
  for (const FrameText& marker : added_markers) {
    const auto known = std::ranges::find(other.strings, marker.name) - other.strings.begin();
    if (known == std::ssize(other.strings)) other.strings.emplace_back(marker.name);
    other.frames.push_back({.name = static_cast<StringId>(known), .kind = marker.kind});
  }
  uint32_t first = 0;
  other.samples.reserve(stacks.size());
  for (StackId id = 0; id < stacks.size(); ++id) {
    const uint32_t depth = stacks.stacks()[id].depth;
    other.samples.push_back({first, depth, profile.samples[id].value, profile.samples[id].context});
    first += depth;
  }
  return other;
}

// Of one function in several builds or services. A process of its name holds it, and adds nothing.
TopRow sum_of_rows(std::span<const TopRow> rows, int64_t whole) {
  TopRow sum{rows.front().site};
  int64_t in_processes = 0;
  std::map<std::string_view, std::pair<int64_t, int64_t>> by_service;
  for (const auto& [site, self, total] : rows) {
    sum.self += self;
    (site.kind == FrameKind::Process ? in_processes : sum.total) += total;
    sum.site.kind = prevailing_kind(sum.site.kind, site.kind);
    by_service[site.service].first += self;
    by_service[site.service].second += total;
  }
  sum.total = std::min(std::max(sum.total, in_processes), whole);
  sum.site.service =
      std::ranges::max_element(by_service, {}, [](const auto& each) { return each.second; })->first;
  return sum;
}

}  // namespace

Subject::Subject(const Profile& profile, const ReportOptions& options,
                 const std::optional<Digest>& digest)
    : profile_(profile),
      options_(options),
      digest_(digest ? &*digest : nullptr),
      index_(options.own),
      stacks_(stacks_of(profile)) {
  if (!digest) {
    function_of_ = index_.add(Names::view_of(profile), stacks_, profile.labels);
  } else {
    for (FrameId frame = 0; frame < profile.frames.size(); ++frame)
      function_of_.push_back(profile.frames[frame].name == 0 ? 0 : aliased(profile.name(frame)));
  }
  roles_ = roles_of(functions(), function_of_);
  for (FrameId frame = 0; frame < profile.frames.size(); ++frame) {
    if (profile.frames[frame].name == 0) roles_[frame] = {};
  }
}

std::vector<FunctionId> Subject::same_functions() const {
  const Labels& labels = profile_.labels;
  // Another profiler's file, or a recording of several programs, has neither label.
  const bool is_one_version =
      labels.contains(version_label) || (!labels.contains(service_label) && digest_ == nullptr);
  return find_same(functions().all(), is_one_version);
}

const StackSample& Subject::sample() {
  if (digest_ != nullptr) return digest_->sample;
  if (sample_) return *sample_;
  std::vector<int64_t> values(profile_.samples.size());
  std::ranges::transform(profile_.samples, values.begin(), &Sample::value);
  sample_.emplace().add(Names::view_of(profile_), stacks_, values, function_of_, roles_);
  return *sample_;
}

void Subject::rename(std::vector<std::string> names) {
  names_ = std::move(names);
  origins_.clear();
  for (FunctionId id = 0; id < names_.size(); ++id) {
    Origin& origin = origins_[names_[id]];
    origin = std::max(origin, functions()[id].origin);
  }
}

void Subject::name_apart() {
  const std::vector<FunctionId> same = same_functions();
  std::vector<const Function*> leaders;
  std::vector<size_t> positions(same.size());
  for (FunctionId id = 0; id < same.size(); ++id) {
    if (same[id] != id) continue;
    positions[id] = leaders.size();
    leaders.push_back(&functions()[id]);
  }
  const std::vector<std::string> distinct = distinct_names(leaders);
  std::vector<std::string> names;
  names.reserve(same.size());
  for (const FunctionId leader : same) names.push_back(distinct[positions[leader]]);
  rename(std::move(names));
}

Profile Subject::with_stacks(const StackTable& stacks) const {
  Profile shown = restacked(profile_, stacks);
  if (names_.empty()) return shown;
  ProfileBuilder distinct;
  for (const std::string& text : shown.strings) distinct.string(text);
  std::vector<StringId> name_ids(names_.size());
  for (FrameId frame = 0; frame < function_of_.size(); ++frame) {
    if (shown.frames[frame].name == 0) continue;
    StringId& id = name_ids[function_of_[frame]];
    if (id == 0) id = distinct.string(names_[function_of_[frame]]);
    shown.frames[frame].name = id;
  }
  shown.strings = std::move(distinct).finish().strings;
  return shown;
}

Profile Subject::with_frames(Frames frames) const {
  const bool has_them = frames == Frames::All || (digest_ != nullptr && frames == options_.frames);
  return has_them ? with_stacks(stacks_) : with_stacks(keep_frames(stacks_, roles_, frames));
}

std::vector<TopRow> Subject::renamed(std::vector<TopRow> rows) const {
  for (TopRow& row : rows) {
    const FunctionId id = aliased(row.site.name);
    row.site.name = names_[id];
    row.site.service = functions()[id].service;
  }
  std::ranges::sort(rows, {}, &TopRow::site);
  const int64_t whole = profile_.total();
  std::vector<TopRow> merged;
  for (auto from = rows.begin(); from != rows.end();) {
    const auto to = std::ranges::upper_bound(from, rows.end(), from->site, {}, &TopRow::site);
    merged.push_back(to == from + 1 ? std::move(*from) : sum_of_rows({from, to}, whole));
    from = to;
  }
  return merged;
}

Tables Subject::tables(const Profile& shown) const {
  Tables tables;
  if (digest_ == nullptr) {
    const Profile callers = with_stacks(callers_of(stacks_, roles_));
    tables = {top_table(shown, options_.detail),
              options_.locations ? top_table(shown, Detail::Lines) : std::vector<TopRow>(),
              top_table(callers, options_.detail), top_table(callers, Detail::Lines)};
  } else {
    const auto& [rows, lines, callers, caller_lines] = digest_->tables;
    tables = {renamed(rows), renamed(lines), renamed(callers), renamed(caller_lines)};
  }
  for (auto* rows : {&tables.rows, &tables.callers}) {
    for (TopRow& row : *rows) describe(row.site);
  }
  return tables;
}

void Subject::describe(Site& site) const {
  const auto found = origins_.find(site.name);
  if (found != origins_.end()) site.origin = std::max(site.origin, found->second);
}

std::vector<std::string> Subject::warnings() const {
  const auto is_unread = [this](const Sample& sample) {
    return sample.depth > 1 &&
           profile_.name(profile_.stack(sample)[1]) == walk_marker(WalkStatus::UnreadRuntime);
  };
  if (std::ranges::any_of(profile_.samples, is_unread)) {
    return {
        "some samples are from a runtime that Wick cannot read, and lack the program's own "
        "functions; `wick doctor --pid PID` says why"};
  }
  if (functions().has_own()) return {};
  if (options_.own)
    return {"--own matches no function's name or path, so libraries take their place"};
  if (options_.frames != Frames::Own) return {};
  return {
      "no function looks like the application's, so libraries take their place; --own says "
      "which are"};
}

Profile with_chosen_frames(const Profile& profile, const ReportOptions& options) {
  ProfileBuilder folded;
  folded.add(Subject(profile, options, std::nullopt).with_frames(options.frames));
  return with_heading(std::move(folded).finish(), profile);
}

}  // namespace wick::query
