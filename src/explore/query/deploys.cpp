#include "query/deploys.hpp"

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "profile/runtimes.hpp"
#include "profile/version.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;

// What happens at the edge of a range can be judged only by what lies beyond it.
constexpr Duration edge_margin = 10min;
constexpr int64_t usual_window_seconds = 15;
constexpr int64_t longest_window_seconds = 60;
constexpr int most_inquiries = 96;

// A time in which one version ran. Times are in seconds from the start of the range.
struct Run {
  std::string version;
  int64_t first = 0;
  int64_t last = 0;
  int64_t total = 0;
  int64_t lull = 0;  // a longer time without samples ends it

  int64_t length() const { return last - first; }
};

// An idle service has long gaps, and its version has not stopped in those.
int64_t longest_lull(const Sums::Points& points, int64_t window) {
  std::vector<int64_t> gaps;
  for (auto at = points.begin(); std::next(at) != points.end(); ++at)
    gaps.push_back(std::next(at)->first - at->first);
  std::ranges::sort(gaps);
  const int64_t long_gap = gaps.size() < 2 ? 0 : gaps[(gaps.size() - 1) * 9 / 10];
  // Windows that start just around a full second seem a second longer.
  return long_gap <= window + 1 ? std::max(2 * window, long_gap) : 4 * long_gap;
}

std::vector<Run> runs_of(const Sums& sums, int64_t window) {
  std::vector<Run> runs;
  for (const auto& [group, points] : sums.groups()) {
    if (group.empty()) continue;
    const int64_t lull = longest_lull(points, window);
    const size_t earlier = runs.size();
    for (const auto& [second, value] : points) {
      if (runs.size() == earlier || second - runs.back().last > lull)
        runs.push_back({label_value(group, version_label), second, second, 0, lull});
      runs.back().last = second;
      runs.back().total += value;
    }
  }
  std::ranges::sort(runs, [](const Run& a, const Run& b) {
    return std::tie(a.first, b.total, a.version) < std::tie(b.first, a.total, b.version);
  });
  return runs;
}

// The process's name without a release's number, and the file that the stack starts in.
std::string entry_of(const Profile& profile, const Sample& sample) {
  const auto stack = profile.stack(sample);
  if (stack.empty()) return {};
  std::string entry = profile.name(stack.front());
  std::erase_if(entry, [](uint8_t letter) { return std::isalpha(letter) == 0; });
  const auto script = std::ranges::find_if(stack, [&](FrameId frame) {
    return runtime_of(profile.frames[frame].kind).is_hosted && !profile.frames[frame].is_unnamed &&
           !profile.file(frame).starts_with("node:");
  });
  if (script == stack.end()) return entry;
  const std::string_view file = base_name(profile.file(*script));
  return fmt::format("{} {}", entry, file.empty() ? profile.name(*script) : file);
}

// Agents of 0.1.0 gave each helper of a service a version of its own, so a version that appears is
// a release only if it takes the place of another, or runs the same program beside it.
class DeployFinder {
 public:
  DeployFinder(const ProfileSource& source, Selector selector, const Sums& sums)
      : source_(source),
        selector_(std::move(selector)),
        sums_(sums),
        window_(window_of(sums)),
        runs_(runs_of(sums, window_)) {}

  Result<std::vector<Deploy>> find() {
    for (const Run& run : runs_) {
      TRY(note_withdrawals(run.first));
      TRY(judge(run));
    }
    TRY(note_withdrawals(INT64_MAX));
    std::ranges::stable_sort(deploys_, {}, &Deploy::time);
    return std::move(deploys_);
  }

 private:
  using Shares = std::map<std::string, double>;

  // Of the busiest version, since a helper's gaps say nothing of the agent's windows.
  static int64_t window_of(const Sums& sums) {
    const auto most = std::ranges::max_element(
        sums.groups(), {}, [](const auto& group) { return group.second.size(); });
    const int64_t gap = usual_gap(most->second);
    return gap == 0 ? 1 : gap > longest_window_seconds ? usual_window_seconds : gap;
  }

  WallTime time_of(int64_t second) const { return selector_.range.from + second * 1s; }

  int64_t last_of(const Run& run) const {
    return sums_.groups().at({{std::string(version_label), run.version}}).rbegin()->first;
  }

  Selector only(const std::string& version, int64_t from, int64_t to) const {
    Selector narrow = selector_;
    narrow.labels[std::string(version_label)] = version;
    narrow.range = {time_of(std::max<int64_t>(from, 0)), time_of(to + 1)};
    return narrow;
  }

  // What its stacks start with, shortly before or after `moment`.
  Result<const Shares*> entries_of(const Run& run, int64_t moment) {
    const auto [known, is_new] = entries_.try_emplace(run.version);
    if (!is_new || inquiries_++ >= most_inquiries) return &known->second;
    const auto& points = sums_.groups().at({{std::string(version_label), run.version}});
    const int64_t near = std::prev(points.upper_bound(std::max(moment, run.first)))->first;
    const int64_t reach = std::max(4 * window_, usual_window_seconds);
    const auto selected = source_.select(only(run.version, near - reach, near + reach));
    if (!selected && selected.error().kind != ErrorKind::NoData) return Failure(selected.error());
    if (!selected) return &known->second;
    const auto total = static_cast<double>(selected->profile.total());
    for (const Sample& sample : selected->profile.samples)
      known->second[entry_of(selected->profile, sample)] +=
          static_cast<double>(sample.value) / total;
    return &known->second;
  }

  Result<bool> is_same_program(const Run& old, const Run& run) {
    const Shares& before = *TRY(entries_of(old, run.first));
    const Shares& after = *TRY(entries_of(run, run.first));
    if (before.empty() || after.empty()) return last_of(old) < run.last;
    const auto share_in = [](const Shares& one, const Shares& other) {
      double shared = 0;
      for (const auto& [entry, share] : one) shared += other.contains(entry) ? share : 0;
      return shared;
    };
    // A helper's first moments, between its fork and its exec, look like its parent.
    return std::min(share_in(before, after), share_in(after, before)) >= 0.1;
  }

  Result<std::set<Labels>> instances_of(const std::string& version, int64_t from, int64_t to) {
    std::set<Labels> instances;
    const Sums found = TRY(source_.sums(only(version, from, to), 1h, instance_labels()));
    for (const auto& [group, points] : found.groups()) instances.insert(group);
    return instances;
  }

  // Whether, from `moment` on, an instance runs `version` that ran `left` or did not run at all.
  // Otherwise the two run side by side, and one is often idle.
  Result<bool> has_moved(const std::string& version, int64_t last_seen, const Run& left,
                         int64_t moment) {
    inquiries_ += 3;
    if (inquiries_ > most_inquiries) return last_seen < left.first;
    const int64_t reach = std::max(edge_margin / 1s, left.lull);
    const auto now = TRY(instances_of(version, moment, moment + reach));
    const auto before = TRY(instances_of(version, last_seen - reach, last_seen));
    const auto others = TRY(instances_of(left.version, moment - reach, moment));
    return std::ranges::any_of(
        now, [&](const Labels& each) { return others.contains(each) || !before.contains(each); });
  }

  // The releases that run at that moment, or else were the last to. The likeliest to be replaced by
  // `run` comes first.
  std::vector<const Run*> running_before(const Run& run) {
    int64_t newest = 0;
    for (const Run* each : running_) newest = std::max(newest, each->last);
    std::erase_if(running_, [&](const Run* each) {
      const bool has_ended = each->last <= std::min(newest, run.first) - window_;
      if (has_ended && (ended_ == nullptr || each->last >= ended_->last)) ended_ = each;
      return has_ended;
    });
    std::vector<const Run*> found = running_;
    std::ranges::stable_sort(found, std::greater(), [&](const Run* each) {
      return std::pair(each->last < run.last, each->total);
    });
    return found;
  }

  // Whether it is the only thing that happened: one version stopped for good, and this one went on.
  bool is_plain_handover(const Run& old, const Run& run, size_t rivals) const {
    const auto starts_meanwhile = [&](const Run& other) {
      return other.version != run.version && other.first > run.first &&
             other.first <= old.last + 2 * window_;
    };
    return rivals == 1 && is_deployed(old) && last_of(old) + old.lull < run.last &&
           !is_brief(run) && !is_brief(old) && std::ranges::none_of(runs_, starts_meanwhile);
  }

  bool is_deployed(const Run& run) const {
    return run.version == (deploys_.empty() ? runs_.front().version : deploys_.back().version);
  }

  bool is_brief(const Run& run) const { return run.length() <= window_; }

  Result<bool> is_rollback(const Run& old, const Run& run, int64_t last_seen) {
    if (old.version == run.version || old.last >= run.last || old.first <= last_seen - window_)
      return false;
    const bool was_replaced = std::ranges::any_of(
        deploys_, [&](const Deploy& each) { return each.previous_version == run.version; });
    if (!was_replaced && !TRY(is_same_program(old, run))) return false;
    return has_moved(run.version, last_seen, old, run.first);
  }

  Result<> judge(const Run& run) {
    const std::vector<const Run*> before = running_before(run);
    const auto is_its_own = [&](const Run* each) { return each->version == run.version; };
    const auto seen = released_.find(run.version);
    if (before.empty() || run.version == unknown_version || std::ranges::any_of(before, is_its_own))
      return accept(run, nullptr);
    const Run& old = *before.front();
    if (old.version == unknown_version)
      return accept(run, run.version == last_known_ ? nullptr : &old);
    // A helper may have run on while the service was down.
    std::vector<const Run*> candidates = before;
    if (ended_ != nullptr && ended_->last > old.first &&
        (ended_->first <= old.first || is_deployed(*ended_))) {
      candidates.push_back(ended_);
    }
    if (seen != released_.end()) {
      for (const Run* each : candidates) {
        if (TRY(is_rollback(*each, run, seen->second))) return accept(run, each);
      }
      return accept(run, nullptr);
    }
    // Hosts start their windows at different moments.
    const int64_t spread =
        std::max(window_, old.length() > edge_margin / 1s ? usual_window_seconds : 0);
    if (run.first < runs_.front().first + spread && old.last >= run.first)
      return accept(run, nullptr);
    if (is_plain_handover(old, run, before.size())) return accept(run, &old);
    for (const Run* each : candidates) {
      if (each->version == unknown_version || !TRY(is_same_program(*each, run))) continue;
      if (each->last > run.last) beside_.emplace_back(&run, each);
      return accept(run, each);
    }
    if (before.size() > 1 || last_of(old) >= run.last || old.last > run.first + window_) return {};
    // Another program has the service's name now. If either only paved the way, it was no release.
    const bool is_followed = &run != &runs_.back() && runs_.back().first >= run.last;
    if (is_brief(run) && is_followed && !is_brief(old)) return {};
    return accept(run, is_brief(old) && old.total < run.total / 3 ? nullptr : &old);
  }

  Result<> accept(const Run& run, const Run* replaced) {
    if (replaced != nullptr)
      deploys_.push_back({time_of(run.first), run.version, replaced->version});
    running_.push_back(&run);
    released_[run.version] = run.last;
    if (run.version != unknown_version) last_known_ = run.version;
    return {};
  }

  // A canary, or a rolling deploy, that was taken back while the old version still ran.
  Result<> note_withdrawals(int64_t now) {
    while (!beside_.empty() && beside_.front().first->last < now) {
      const auto [gone, stayed] = beside_.front();
      beside_.erase(beside_.begin());
      const bool is_over = stayed->last - gone->last > gone->lull;
      const bool is_replaced = std::ranges::any_of(runs_, [&](const Run& other) {
        return other.first > gone->first && other.first <= gone->last + gone->lull;
      });
      if (is_over && !is_replaced &&
          TRY(has_moved(stayed->version, std::max(gone->first, gone->last - 2 * window_), *gone,
                        gone->last + 1))) {
        deploys_.push_back({time_of(gone->last + window_), stayed->version, gone->version});
        released_.erase(gone->version);
      }
    }
    return {};
  }

  const ProfileSource& source_;
  Selector selector_;
  const Sums& sums_;
  int64_t window_;
  std::vector<Run> runs_;
  std::vector<const Run*> running_;
  const Run* ended_ = nullptr;  // the last to leave those
  std::vector<std::pair<const Run*, const Run*>>
      beside_;                               // a new version, and one that outlasts it
  std::map<std::string, int64_t> released_;  // when each version was last seen
  std::string last_known_;
  std::map<std::string, Shares> entries_;  // by version
  int inquiries_ = 0;
  std::vector<Deploy> deploys_;
};

// A sparse type shows a version late or never, so one type speaks for all.
Result<Sums> sums_by_version(const ProfileSource& source, Selector& selector) {
  const std::optional<TypeName> asked = std::exchange(selector.type, std::nullopt);
  const std::vector<std::string> by_version = {std::string(version_label)};
  Sums sums = TRY(source.sums(selector, 1s, by_version));
  if (!asked || *asked == ProfileType::Cpu) return sums;
  for (const TypeName& type : {TypeName(ProfileType::Wall), TypeName(ProfileType::OffCpu),
                               TypeName(ProfileType::Threads), *asked}) {
    if (!sums.groups().empty()) break;
    selector.type = type;
    sums = TRY(source.sums(selector, 1s, by_version));
  }
  return sums;
}

}  // namespace

Result<std::vector<Deploy>> find_deploys(const ProfileSource& source, const Selector& selector) {
  Selector wider = source.widened(selector);
  wider.parts.clear();
  // On whole seconds, so that a deploy's time does not depend on when the question was asked.
  const WallTime from = std::chrono::floor<std::chrono::seconds>(selector.range.from);
  wider.range = {from - edge_margin, selector.range.to + edge_margin};
  const Sums sums = TRY(sums_by_version(source, wider));
  if (sums.groups().size() < 2) return std::vector<Deploy>();
  std::vector<Deploy> deploys = TRY(DeployFinder(source, wider, sums).find());
  std::erase_if(deploys, [&](const Deploy& each) {
    return each.time < from || each.time >= selector.range.to;
  });
  return deploys;
}

Failure explain_no_deploy(const ProfileSource& source, const Selector& selector) {
  Selector searched = selector;
  searched.type.reset();
  auto sums = source.sums(searched, 24h, {std::string(version_label)});
  if (sums && sums->groups().empty())
    sums = source.sums(selector, 24h, {std::string(version_label)});
  if (!sums) return Failure(sums.error());
  if (sums->groups().empty()) return source.explain_absence(selector);

  Details details = {{"from", format_utc(selector.range.from)},
                     {"to", format_utc(selector.range.to)}};
  std::string message =
      fmt::format("no deploy of \"{}\" was found between {} and {}", selector.service,
                  format_utc(selector.range.from), format_utc(selector.range.to));
  if (const auto filter = selector.labels.find(version_label); filter != selector.labels.end()) {
    details["version_filter"] = filter->second;
    message += fmt::format(", because the filter version={} hides every other version; remove it",
                           filter->second);
  } else if (sums->groups().size() == 1 && sums->groups().begin()->first.empty()) {
    message +=
        ", because it has no version label; give the agent --label version=NAME, or compare "
        "around a time with --around";
  } else {
    message +=
        "; new code counts once the service has restarted or reloaded. To compare around a "
        "time that you know, use --around";
  }
  return no_data("no_deploy", std::move(message), std::move(details));
}

}  // namespace wick::query
