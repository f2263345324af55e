#include "delivery/history_range.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace wick::delivery {

using history::Progress;
using history::WindowId;

namespace {

// A block that cannot be opened stands for itself, so that it is reported when its turn comes.
std::vector<history::FileName> windows_of(const history::Disk& disk,
                                          const history::FileName& file) {
  if (!file.is_block()) return {file};
  const auto block = disk.open_file(file);
  if (!block) return {file};
  std::vector<history::FileName> names;
  for (const history::WindowEntry& window : (*block)->index().windows) {
    names.push_back({file.sequence + names.size(), window.start, window.duration});
  }
  return names;
}

}  // namespace

Result<std::unique_ptr<HistoryRange>> HistoryRange::open(const RangeSelection& selection,
                                                         const std::string& destination) {
  std::unique_ptr<HistoryRange> range(
      new HistoryRange(TRY(history::Disk::visit(selection.state_dir)), selection.service));
  const history::Disk& disk = range->disk_;
  const history::Destinations destinations = TRY(disk.read_destinations());
  WindowId id = 0;
  for (const history::Disk::Found& found : TRY(disk.list())) {
    if (found.name.end() < selection.from || found.name.start >= selection.to) continue;
    for (const history::FileName& name : windows_of(disk, found.name)) {
      if (!name.is_block() && (name.start < selection.from || name.start >= selection.to)) continue;
      const bool is_pending = std::ranges::count(found.pending, name) > 0;
      if (is_pending && !disk.can_claim()) {
        ++range->unclaimable_windows_;
        continue;
      }
      const Duration idle = wall_now() - disk.last_recorded(name).value_or(name.end());
      ++id;
      range->windows_[id] = {
          name,
          {.id = id, .start = name.start, .idle_since = steady_now() - std::max(idle, Duration())},
          is_pending,
          destinations.of(name.sequence) == destination};
    }
  }
  return range;
}

// A window is not counted as refused before the server was asked whether it has it.
std::vector<history::Waiting> HistoryRange::waiting(const std::string& /*destination*/) const {
  std::vector<history::Waiting> all;
  for (const auto& [id, entry] : windows_) {
    all.push_back(entry.waiting);
    if (!entry.was_asked) all.back().parked = history::Parked::No;
  }
  return all;
}

Result<history::StoredWindow> HistoryRange::read(WindowId id) {
  Entry& entry = windows_.at(id);
  history::StoredWindow window = TRY(disk_.read(entry.name));
  entry.wanted.clear();
  for (const Profile& heading : window.headings()) {
    const auto name = heading.labels.find("service_name");
    entry.wanted.push_back(service_.empty() ||
                           (name != heading.labels.end() && name->second == service_));
  }
  return window;
}

Result<std::vector<Progress>> HistoryRange::claim(WindowId id, size_t profiles) {
  Entry& entry = windows_.at(id);
  if (entry.is_pending && !disk_.claim(entry.name)) {
    return fail(ErrorKind::Unavailable, "the agent has the window");
  }
  const auto before = std::exchange(
      entry.agents, entry.is_pending ? disk_.read_progress(entry.name, profiles) : std::nullopt);
  const auto agents = [](const auto& record, size_t i) {
    return record ? (*record)[i] : Progress{Progress::all};
  };
  if (entry.progress.empty()) {
    matching_windows_ += std::ranges::count(entry.wanted, true) > 0 ? 1 : 0;
    for (size_t i = 0; i < profiles; ++i) {
      const bool is_known = entry.is_for_here && !agents(entry.agents, i).done();
      const Progress start = is_known ? agents(entry.agents, i) : Progress{.in_doubt = true};
      entry.progress.push_back(entry.wanted[i] ? start : Progress{Progress::all});
    }
    return entry.progress;
  }
  for (size_t i = 0; i < profiles; ++i) {
    const bool has_moved = agents(before, i) != agents(entry.agents, i);
    if (has_moved && !entry.progress[i].done()) entry.progress[i].in_doubt = true;
  }
  return entry.progress;
}

// The agent must not send again what goes from here. If it has the window for another destination,
// that still needs it, so the agent is only made to ask.
void HistoryRange::record(WindowId id, std::span<const Progress> progress, bool durable) {
  const auto found = windows_.find(id);
  if (found == windows_.end()) return;
  Entry& entry = found->second;
  entry.progress.assign(progress.begin(), progress.end());
  if (!entry.agents) return;
  for (size_t i = 0; i < progress.size(); ++i) {
    Progress& agents = (*entry.agents)[i];
    if (!entry.wanted[i] || agents.done()) continue;
    if (entry.is_for_here && progress[i].samples >= agents.samples) {
      agents = progress[i];
    } else {
      agents.in_doubt = true;
    }
  }
  const Result<> written = disk_.write_progress(entry.name, *entry.agents, durable);
  if (!written && written.error().kind != ErrorKind::Gone) {
    log::warning("{}; the agent may send that window too", written.error().message);
  }
}

void HistoryRange::release(WindowId id) {
  const auto found = windows_.find(id);
  if (found == windows_.end()) return;
  Entry& entry = found->second;
  if (entry.is_pending) disk_.release(entry.name);
  entry.was_asked =
      std::ranges::none_of(entry.progress, [](Progress each) { return each.in_doubt; });
  if (std::ranges::all_of(entry.progress, &Progress::done)) windows_.erase(found);
}

void HistoryRange::park(std::span<const WindowId> ids, history::Parked reason) {
  for (const WindowId id : ids) {
    if (const auto found = windows_.find(id); found != windows_.end()) {
      found->second.waiting.parked = reason;
    }
  }
}

uint64_t HistoryRange::parked_profiles() const {
  uint64_t count = 0;
  for (const auto& [id, entry] : windows_) {
    count += entry.progress.size() - std::ranges::count_if(entry.progress, &Progress::done);
  }
  return count;
}

}  // namespace wick::delivery
