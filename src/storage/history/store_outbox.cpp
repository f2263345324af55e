// The Store as an outbox: which windows wait, for which destination, and how far each has got.

#include <algorithm>

#include "base/log.hpp"
#include "history/store.hpp"

namespace wick::history {
namespace {

Failure no_longer_pending() {
  return fail(ErrorKind::Gone, "the window is no longer pending");
}

}  // namespace

const std::string* Store::destination_named(const std::string& name) {
  return &*names_.insert(name).first;
}

void Store::set_destination(const std::string& name,
                            const std::function<bool(const std::string&)>& takes_over) {
  const std::lock_guard lock(mutex_);
  destination_ = destination_named(name);
  takes_over_ = takes_over;
  adopt_backlog();
  if (disk_) std::ignore = write_destinations(destination_);  // each append tries again
  publish_stats();
}

void Store::adopt_backlog() {
  destinations_changed_ = true;
  if (destination_->empty()) return;
  for (auto& [id, pending] : pending_) {
    const std::string& owner = *pending.destination;
    if (!destinations_.has_accepted(owner) || (takes_over_ && takes_over_(owner))) {
      pending.destination = destination_;
    }
    pending.window.parked = pending.destination == destination_ ? Parked::No : Parked::Elsewhere;
  }
}

// Says where the windows on disk go, and that those from now on go to `next`.
Result<> Store::write_destinations(const std::string* next) {
  if (next->empty()) return {};
  if (!destinations_changed_ && destinations_.of(disk_->next_sequence()) == *next) return {};
  destinations_changed_ = true;
  destinations_.runs.clear();
  const auto extend = [this](uint64_t sequence, const std::string& name) {
    if (destinations_.of(sequence) != name) destinations_.runs[sequence] = name;
  };
  for (const auto& [id, pending] : pending_) {
    if (!in_memory_.contains(id)) extend(pending.name.sequence, *pending.destination);
  }
  extend(disk_->next_sequence(), *next);
  TRY(disk_->write_destinations(destinations_));
  destinations_changed_ = false;
  return {};
}

void Store::note_accepted(const std::string& destination) {
  const std::lock_guard lock(mutex_);
  if (!destinations_.note_accepted(destination)) return;
  destinations_changed_ = true;
  if (disk_) std::ignore = write_destinations(destination_);
}

std::vector<Waiting> Store::waiting(const std::string& destination) const {
  const std::lock_guard lock(mutex_);
  std::vector<Waiting> windows;
  for (const auto& [id, pending] : pending_) {
    if (*pending.destination == destination) windows.push_back(pending.window);
  }
  return windows;
}

Result<StoredWindow> Store::read(WindowId id) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return no_longer_pending();
  if (!in_memory_.contains(id)) return disk_->read(pending_.at(id).name);
  const Entry& entry = entries_.at(id);
  return StoredWindow(
      std::make_shared<const HistoryFile>(TRY(HistoryFile::parse(entry.name, entry.unwritten))),
      entry.name.sequence);
}

Result<std::vector<Progress>> Store::claim(WindowId id, size_t profiles) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return no_longer_pending();
  std::vector<Progress>& progress = pending_.at(id).progress;
  progress.resize(profiles);
  if (in_memory_.contains(id)) return progress;
  const FileName& name = pending_.at(id).name;
  if (!disk_->claim(name)) return fail(ErrorKind::Unavailable, "`wick resend` has the window");
  if (const auto recorded = disk_->read_progress(name, profiles)) {
    std::ranges::transform(progress, *recorded, progress.begin(), furthest);
  }
  return progress;
}

void Store::record(WindowId id, std::span<const Progress> progress, bool durable) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return;
  Pending& pending = pending_.at(id);
  pending.progress.assign(progress.begin(), progress.end());
  if (in_memory_.contains(id)) return;
  // This run then goes by the copy in memory, so a failure matters only to the next.
  const Result<> written = disk_->write_progress(pending.name, progress, durable);
  if (!written) log::debug("{}", written.error().message);
  pending.is_unrecorded = !written;
}

void Store::release(WindowId id) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return;
  Pending& pending = pending_.at(id);
  const bool done =
      !pending.progress.empty() && std::ranges::all_of(pending.progress, &Progress::done);
  if (!in_memory_.contains(id)) {
    const FileName& name = pending.name;
    if (done && !disk_->remove_progress(name)) unrecorded_[id] = name;
    if (!pending.is_unrecorded) pending.progress = std::vector<Progress>();
    disk_->release(name);
  }
  if (!done) return;
  pending_.erase(id);
  if (pending_.empty()) dropping_ = false;
  publish_stats();
}

void Store::park(std::span<const WindowId> ids, Parked reason) {
  const std::lock_guard lock(mutex_);
  for (const WindowId id : ids) {
    const auto found = pending_.find(id);
    if (found == pending_.end() || found->second.window.parked == Parked::Elsewhere) continue;
    found->second.window.parked = reason;
  }
  publish_stats();
}

void Store::set_aside(WindowId id) {
  const std::lock_guard lock(mutex_);
  pending_.erase(id);
  publish_stats();
}

}  // namespace wick::history
