#include "delivery/admission.hpp"

#include <algorithm>
#include <set>

namespace wick::delivery {

void Admission::Hold::add(history::WindowId window) {
  first = std::min(first, window);
  last = std::max(last, window);
}

void Admission::admit(SeriesKey series) {
  if (!is_admitted(series)) admitted_.insert(series, true);
  if (const auto hold = held_.extract(series)) free_windows(hold.mapped());
}

void Admission::free_windows(const Hold& hold) {
  freed_ = freed_.value_or(hold);
  freed_->add(hold.first);
  freed_->add(hold.last);
}

void Admission::hold(SeriesKey series, history::WindowId window, SteadyTime now) {
  distrust(series);
  if (held_.empty()) probe_at_ = now + probe_;
  Hold& hold = held_.try_emplace(series, Hold{window, window}).first->second;
  hold.add(window);
  hold.may_try = false;
}

bool Admission::holds_back(SeriesKey series, history::WindowId window) {
  const auto found = held_.find(series);
  if (found == held_.end()) return false;
  found->second.add(window);
  return !found->second.may_try;
}

std::vector<history::WindowId> Admission::wake(std::span<const history::Waiting> waiting,
                                               SteadyTime now) {
  using history::Parked;
  std::set<history::WindowId> probes;
  if (!held_.empty() && now >= probe_at_) {
    probe_at_ = now + probe_;
    for (auto next = held_.begin(); next != held_.end();) {
      Hold& hold = next->second;
      const auto last = std::ranges::lower_bound(waiting, hold.last, {}, &history::Waiting::id);
      if (last != waiting.end() && last->id == hold.last &&
          (last->parked == Parked::No || last->parked == Parked::ByLimit)) {
        hold.may_try = true;
        probes.insert(hold.last);
        ++next;
      } else {
        free_windows(hold);
        next = held_.erase(next);
      }
    }
  }
  std::vector<history::WindowId> woken;
  for (const history::Waiting& window : waiting) {
    const bool is_freed = freed_ && window.id >= freed_->first && window.id <= freed_->last;
    if (window.parked == Parked::ByLimit && (is_freed || probes.contains(window.id))) {
      woken.push_back(window.id);
    }
  }
  freed_.reset();
  return woken;
}

std::optional<SteadyTime> Admission::next_probe() const {
  return held_.empty() ? std::nullopt : std::optional(probe_at_);
}

}  // namespace wick::delivery
