#include "history/store.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace wick::history {
namespace {

// Each costs memory, and a place in a listing.
constexpr size_t max_windows = 200'000;

// Files take whole blocks.
uint64_t in_blocks(uint64_t size) {
  constexpr uint64_t block = 4096;
  return std::max(block, (size + block - 1) / block * block);
}

bool takes_no_writes(const Error& error) {
  const int code = error.system_code;
  return code == ENOSPC || code == EDQUOT || code == EROFS || code == EIO || code == EACCES ||
         code == EPERM;
}

}  // namespace

Store::Store(std::string state_dir, Limits limits)
    : state_dir_(std::move(state_dir)), limits_(limits) {}

Result<std::unique_ptr<Store>> Store::open(std::string state_dir, Limits limits) {
  if (state_dir.empty()) return fail(ErrorKind::Invalid, "the state directory has no name");
  if (limits.max_bytes == 0 || limits.max_age <= Duration::zero()) {
    return fail(ErrorKind::Invalid, "the size and the age of history must be above zero");
  }
  std::unique_ptr<Store> store(new Store(std::move(state_dir), limits));
  const Result<> attached = store->attach();
  if (!attached && !takes_no_writes(attached.error())) return Failure(attached.error());
  if (!attached) store->stats_.disk_error = attached.error();
  store->prune();
  store->publish_stats();
  return store;
}

Result<> Store::attach() {
  Disk disk = TRY(Disk::open(state_dir_));
  for (const Disk::Found& found : TRY(disk.recover())) {
    // A window from the future means that the clock went back. It counts as new.
    const Duration age = std::max(Duration::zero(), wall_now() - found.name.end());
    const WindowId id = next_found_id_++;
    entries_[id] = {found.name, in_blocks(found.size), steady_now() - age};
    stats_.disk_bytes += entries_[id].size;
    if (found.pending) pending_.insert(id);
  }
  disk_ = std::move(disk);
  return {};
}

void Store::detach() {
  disk_.reset();
  ceiling_.reset();
  stats_.disk_bytes = 0;
  std::erase_if(entries_, [&](const auto& entry) { return !in_memory_.contains(entry.first); });
  std::erase_if(pending_, [&](WindowId id) { return !in_memory_.contains(id); });
}

void Store::set_limits(Limits limits) {
  const std::lock_guard lock(mutex_);
  limits_ = limits;
}

Result<WindowId> Store::append(const Window& window, bool for_delivery) {
  Entry entry{
      .name = {0, std::max(window.start, WallTime()), std::max(window.duration, Duration())},
      .ended = steady_now(),
      .unwritten = TRY(encode_window(window))};
  entry.size = in_blocks(entry.unwritten.size());
  if (for_delivery) entry.progress.resize(window.profiles.size());

  const std::lock_guard lock(mutex_);
  const WindowId id = next_id_++;
  if (!entry.progress.empty()) pending_.insert(id);
  in_memory_.insert(id);
  stats_.memory_bytes += entry.size;
  entries_[id] = std::move(entry);

  Result<> written = write_out();
  if (!written && written.error().kind == ErrorKind::Gone) {
    // Someone removed the directory.
    detach();
    written = write_out();
  }
  note_disk_state(written);
  prune();
  publish_stats();
  return id;
}

Result<> Store::write_out() {
  if (!disk_) TRY(attach());
  while (!in_memory_.empty()) {
    Entry& entry = entries_.at(*in_memory_.begin());
    make_room(entry.size);
    const Result<> written = disk_->write(entry.name, entry.unwritten, entry.progress);
    // The room was not enough, or someone else took it.
    if (!written && ceiling_ && written.error().system_code == ENOSPC) ceiling_ = stats_.disk_bytes;
    TRY(written);
    std::string().swap(entry.unwritten);
    stats_.memory_bytes -= entry.size;
    stats_.disk_bytes += entry.size;
    in_memory_.erase(in_memory_.begin());
  }
  std::erase_if(unrecorded_, [this](WindowId id) {
    const auto entry = entries_.find(id);
    return entry == entries_.end() || disk_->remove_progress(entry->second.name);
  });
  return {};
}

// On a disk that is nearly full, history trades its oldest windows for the new one. It then takes
// no more space from the host's programs, and queries still see the present.
void Store::make_room(uint64_t bytes) {
  if (!disk_->is_short_of(bytes)) return ceiling_.reset();
  if (!ceiling_) ceiling_ = stats_.disk_bytes;
  const auto fits = [&] { return stats_.disk_bytes + bytes <= *ceiling_; };
  for (auto next = entries_.begin(); next != entries_.end() && !fits();) {
    const auto oldest = next++;
    if (!pending_.contains(oldest->first) && !in_memory_.contains(oldest->first)) drop(oldest);
  }
}

void Store::note_disk_state(const Result<>& state) {
  const bool warned = std::exchange(warned_of_disk_, !state);
  if (!state && !warned) {
    log::warning("{}; history stays in memory, where queries cannot read it",
                 state.error().message);
  } else if (state && warned) {
    log::info("history is on disk again");
  }
  stats_.disk_error = state ? std::nullopt : std::optional(state.error());
}

void Store::prune() {
  const uint64_t dropped_before = stats_.dropped_windows;
  while (stats_.memory_bytes > limits_.max_memory_bytes && in_memory_.size() > 1) {
    drop(entries_.find(*in_memory_.begin()));
  }
  const SteadyTime now = steady_now();
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    const bool full = stats_.disk_bytes > limits_.max_bytes || entries_.size() > max_windows;
    const bool crowded = full && next != entries_.end() && !in_memory_.contains(entry->first);
    if (crowded || now - entry->second.ended > limits_.max_age) drop(entry);
  }
  if (stats_.dropped_windows > dropped_before && !std::exchange(dropping_, true)) {
    log::warning("history is at its limit: dropping the oldest windows, which were not delivered");
  }
}

void Store::drop(Entries::iterator entry) {
  if (in_memory_.erase(entry->first) != 0) {
    stats_.memory_bytes -= entry->second.size;
  } else {
    disk_->remove(entry->second.name);
    stats_.disk_bytes -= entry->second.size;
  }
  stats_.dropped_windows += pending_.erase(entry->first);
  unrecorded_.erase(entry->first);
  entries_.erase(entry);
}

std::vector<WindowId> Store::pending() const {
  const std::lock_guard lock(mutex_);
  return {pending_.begin(), pending_.end()};
}

Result<PendingWindow> Store::load(WindowId id) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return fail(ErrorKind::Gone, "the window is no longer pending");
  Entry& entry = entries_.at(id);
  auto file =
      WindowFile::parse(in_memory_.contains(id) ? entry.unwritten : TRY(disk_->read(entry.name)));
  if (!file) return with_context(file.error(), entry.name.text());
  const size_t profiles = file->summaries().size();
  if (entry.progress.size() != profiles)
    entry.progress = disk_->read_progress(entry.name, profiles);
  return PendingWindow{std::move(*file), entry.progress};
}

std::optional<std::vector<Progress>> Store::progress(WindowId id) const {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id) || entries_.at(id).progress.empty()) return std::nullopt;
  return entries_.at(id).progress;
}

void Store::advance(WindowId id, size_t profile, Progress progress) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return;
  Entry& entry = entries_.at(id);
  entry.progress.at(profile) = progress;
  if (in_memory_.contains(id)) return;
  // This run goes by the copy in memory, so a failure matters only to the next.
  const Result<> written = disk_->write_progress(entry.name, profile, progress);
  if (!written) log::debug("{}", written.error().message);
}

void Store::commit(WindowId id) {
  const std::lock_guard lock(mutex_);
  if (!pending_.contains(id)) return;
  Entry& entry = entries_.at(id);
  const bool on_disk = !in_memory_.contains(id);
  if (!std::ranges::all_of(entry.progress, &Progress::done)) {
    if (on_disk) disk_->sync_progress(entry.name);
    return;
  }
  if (on_disk && !disk_->remove_progress(entry.name)) unrecorded_.insert(id);
  entry.progress = std::vector<Progress>();
  pending_.erase(id);
  if (pending_.empty()) dropping_ = false;
  publish_stats();
}

void Store::set_aside(WindowId id) {
  const std::lock_guard lock(mutex_);
  pending_.erase(id);
  publish_stats();
}

void Store::publish_stats() {
  stats_.windows = entries_.size();
  stats_.short_of_space = ceiling_.has_value();
  stats_.pending_windows = pending_.size();
  const std::lock_guard lock(published_mutex_);
  published_ = stats_;
}

StoreStats Store::stats() const {
  const std::lock_guard lock(published_mutex_);
  return published_;
}

}  // namespace wick::history
