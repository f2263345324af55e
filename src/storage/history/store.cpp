#include "history/store.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "history/file_writer.hpp"

namespace wick::history {
namespace {

// Each costs memory, and a place in a listing.
constexpr size_t max_entries = 200'000;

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

auto Store::pending_in(Entries::const_iterator entry) const {
  const WindowId before = entry == entries_.begin() ? 0 : std::prev(entry)->first;
  return std::ranges::subrange(pending_.upper_bound(before), pending_.upper_bound(entry->first));
}

Result<> Store::attach() {
  Disk disk = TRY(Disk::open(state_dir_));
  Destinations recorded = TRY(disk.read_destinations());
  for (const auto& [name, size, pending] : TRY(disk.recover())) {
    for (const FileName& window : pending) {
      const WindowId id = next_found_id_++;
      pending_[id] = {{id, window.start}, window, destination_named(recorded.of(window.sequence))};
    }
    // The clock may be wrong, so what is undelivered counts as new. So does what is in the future.
    const Duration age =
        pending.empty() ? std::max(Duration(), wall_now() - name.end()) : Duration();
    entries_[next_found_id_++] = {name, in_blocks(size), steady_now() - age};
    stats_.disk_bytes += in_blocks(size);
  }
  for (const std::string& name : destinations_.accepting) recorded.note_accepted(name);
  destinations_ = std::move(recorded);
  adopt_backlog();
  disk_ = std::move(disk);
  return {};
}

void Store::detach() {
  disk_.reset();
  ceiling_.reset();
  stats_.disk_bytes = 0;
  std::erase_if(entries_, [&](const auto& entry) { return !in_memory_.contains(entry.first); });
  std::erase_if(pending_, [&](const auto& entry) { return !in_memory_.contains(entry.first); });
}

void Store::set_limits(Limits limits) {
  const std::lock_guard lock(mutex_);
  limits_ = limits;
}

Result<WindowId> Store::append(const Window& window, bool for_delivery) {
  Entry entry{
      .name = name_of(window), .ended = steady_now(), .unwritten = TRY(encode_window(window))};
  entry.size = in_blocks(entry.unwritten.size());

  const std::lock_guard lock(mutex_);
  const WindowId id = next_id_++;
  // The clock may have been set since the window began.
  const Duration before = std::exchange(clock_, clock_setting());
  const Duration claimed = clock_ + (entry.name.end() - wall_now());
  const Duration clock = abs(claimed - before) < abs(claimed - clock_) ? before : clock_;
  if (for_delivery && !window.profiles.empty()) {
    pending_[id] = {{id, entry.name.start, Parked::No, clock},
                    entry.name,
                    destination_,
                    std::vector<Progress>(window.profiles.size())};
  }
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
    const auto found = pending_.find(*in_memory_.begin());
    Pending delivered{.destination = destination_};
    Pending& pending = found == pending_.end() ? delivered : found->second;
    const Result<> written = write_destinations(pending.destination).and_then([&] {
      return disk_->write(entry.name, entry.unwritten, pending.progress);
    });
    // The room was not enough, or someone else took it.
    if (!written && ceiling_ && written.error().system_code == ENOSPC) ceiling_ = stats_.disk_bytes;
    TRY(written);
    pending.name = entry.name;
    std::string().swap(entry.unwritten);
    stats_.memory_bytes -= entry.size;
    stats_.disk_bytes += entry.size;
    in_memory_.erase(in_memory_.begin());
  }
  std::erase_if(unrecorded_,
                [this](const auto& each) { return disk_->remove_progress(each.second); });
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
    const bool is_wanted = std::ranges::any_of(pending_in(oldest), [](const auto& pending) {
      return pending.second.window.parked != Parked::TooOld;
    });
    if (!is_wanted && !in_memory_.contains(oldest->first)) drop(oldest);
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
    const bool full = stats_.disk_bytes > limits_.max_bytes ||
                      std::max(entries_.size(), pending_.size()) > max_entries;
    const bool crowded = full && next != entries_.end() && !in_memory_.contains(entry->first);
    if (crowded || now - entry->second.ended > limits_.max_age) drop(entry);
  }
  if (stats_.dropped_windows > dropped_before && !std::exchange(dropping_, true)) {
    log::warning("history is at its limit: dropping the oldest windows, which were not delivered");
  }
}

void Store::drop(Entries::iterator entry) {
  const auto pending = pending_in(entry);
  if (in_memory_.erase(entry->first) != 0) {
    stats_.memory_bytes -= entry->second.size;
  } else {
    disk_->remove(entry->second.name);
    for (const auto& [id, each] : pending) disk_->remove_progress(each.name);
    stats_.disk_bytes -= entry->second.size;
  }
  stats_.dropped_windows += std::ranges::distance(pending);
  pending_.erase(pending.begin(), pending.end());
  std::erase_if(unrecorded_,
                [&](const auto& each) { return entry->second.name.holds(each.second); });
  entries_.erase(entry);
}

std::vector<FileName> Store::due_merge() const {
  const std::lock_guard lock(mutex_);
  // A merge needs room for its block before it frees any.
  if (!disk_ || !in_memory_.empty() || ceiling_) return {};
  const auto is_due = [](const auto& pending) {
    return pending.second.window.parked == Parked::No;
  };
  std::vector<StoredFile> files;
  uint64_t bytes = 0;
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    const Entry& file = entry->second;
    files.push_back(
        {file.name, file.size, std::ranges::any_of(pending_in(entry), is_due), file.is_unreadable});
  }
  std::vector<FileName> sources = plan_merge(files, limits_);
  for (const FileName& source : sources) bytes += disk_->size(source);
  if (!sources.empty() && disk_->is_short_of(bytes)) sources.clear();
  return sources;
}

Store::Entries::iterator Store::find_on_disk(const FileName& file) {
  return std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry.second.name == file && !in_memory_.contains(entry.first);
  });
}

void Store::replace(std::span<const FileName> sources, const FileName& block) {
  const std::lock_guard lock(mutex_);
  if (!disk_) return;
  const auto first = find_on_disk(sources.front());
  auto end = first;
  for (const FileName& source : sources) {
    if (end == entries_.end() || (end++)->second.name != source) return disk_->remove(block);
  }
  Entry merged{block, in_blocks(disk_->size(block)), SteadyTime::min()};
  for (const auto& [id, source] : std::ranges::subrange(first, end)) {
    merged.ended = std::max(merged.ended, source.ended);
    disk_->remove(source.name);
    stats_.disk_bytes -= source.size;
  }
  stats_.disk_bytes += merged.size;
  entries_.erase(first, std::prev(end))->second = std::move(merged);
  publish_stats();
}

void Store::leave_unmerged(const FileName& file) {
  const std::lock_guard lock(mutex_);
  if (const auto found = find_on_disk(file); found != entries_.end()) {
    found->second.is_unreadable = true;
  }
}

void Store::publish_stats() {
  stats_.windows = 0;
  stats_.oldest.reset();
  for (const auto& [id, entry] : entries_) {
    stats_.windows += entry.name.windows;
    if (in_memory_.contains(id)) continue;
    stats_.oldest = std::min(stats_.oldest.value_or(WallTime::max()), entry.name.start);
  }
  stats_.short_of_space = ceiling_.has_value();
  stats_.parked_windows.clear();
  const std::string* other = nullptr;
  for (const auto& [id, pending] : pending_) {
    if (pending.window.parked != Parked::No) ++stats_.parked_windows[pending.window.parked];
    if (pending.window.parked == Parked::Elsewhere) other = pending.destination;
  }
  stats_.other_destination = other == nullptr ? "" : *other;
  stats_.pending_windows = pending_.size() - stats_.all_parked();
  const std::lock_guard lock(published_mutex_);
  published_ = stats_;
}

StoreStats Store::stats() const {
  const std::lock_guard lock(published_mutex_);
  return published_;
}

}  // namespace wick::history
