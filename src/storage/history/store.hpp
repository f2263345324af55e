// The agent's history: recent windows, and which of them still wait for the server. The reporter
// appends while the uploader reads and the compactor merges; every method locks. Bounded by Limits,
// and to 200,000 files and as many windows that wait.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/disk.hpp"
#include "history/merge_plan.hpp"

namespace wick::history {

struct StoreStats {
  uint64_t windows = 0;
  std::optional<WallTime> oldest;  // the earliest start of those that queries can read
  uint64_t disk_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t pending_windows = 0;               // the live backlog
  std::map<Parked, uint64_t> parked_windows;  // the rest that is undelivered; no count is 0
  std::string other_destination;    // that the newest of those parked Elsewhere was taken for
  uint64_t dropped_windows = 0;     // pruned before they were delivered
  bool short_of_space = false;      // so history has stopped growing
  std::optional<Error> disk_error;  // why windows are in memory

  uint64_t all_parked() const {
    uint64_t sum = 0;
    for (const auto& [reason, count] : parked_windows) sum += count;
    return sum;
  }
};

class Store : public Outbox {
 public:
  // A disk that takes no writes is not a failure: windows wait in memory until it does.
  [[nodiscard]] static Result<std::unique_ptr<Store>> open(std::string state_dir, Limits limits);

  // They apply from the next append.
  void set_limits(Limits limits);

  // Where new windows are to go. Those that wait for another destination stay with it, unless it
  // never accepted a push or `takes_over` says otherwise.
  void set_destination(const std::string& name,
                       const std::function<bool(const std::string& other)>& takes_over = {});

  // Also prunes. Fails only for a window over max_file_bytes.
  [[nodiscard]] Result<WindowId> append(const Window& window, bool for_delivery);

  std::vector<Waiting> waiting(const std::string& destination) const override;
  Result<StoredWindow> read(WindowId id) override;
  Result<std::vector<Progress>> claim(WindowId id, size_t profiles) override;
  void record(WindowId id, std::span<const Progress> progress, bool durable) override;
  void release(WindowId id) override;
  void park(std::span<const WindowId> ids, Parked reason) override;
  void set_aside(WindowId id) override;
  void note_accepted(const std::string& destination) override;

  // For the compactor: the files to merge next, if any.
  const std::string& state_dir() const { return state_dir_; }
  std::vector<FileName> due_merge() const;
  // Removes the sources, or the block if any of them was pruned meanwhile.
  void replace(std::span<const FileName> sources, const FileName& block);
  void leave_unmerged(const FileName& file);

  // As of the last change. Never waits for the disk.
  StoreStats stats() const;

 private:
  // A file, under an id that is no less than its windows' and less than the next file's.
  struct Entry {
    FileName name;
    uint64_t size = 0;
    SteadyTime ended;       // steady, so that a clock step prunes nothing
    std::string unwritten;  // the window, until it is on disk
    bool is_unreadable = false;
  };
  struct Pending {
    Waiting window;
    FileName name;  // of the window by itself
    const std::string* destination = nullptr;
    std::vector<Progress> progress;  // let go once it is released, if the disk has it
    bool is_unrecorded = false;
  };
  using Entries = std::map<WindowId, Entry>;

  Store(std::string state_dir, Limits limits);

  auto pending_in(Entries::const_iterator entry) const;
  Entries::iterator find_on_disk(const FileName& file);
  Result<> attach();
  void detach();
  const std::string* destination_named(const std::string& name);
  void adopt_backlog();
  Result<> write_destinations(const std::string* next);
  Result<> write_out();
  void make_room(uint64_t bytes);
  void note_disk_state(const Result<>& state);
  void prune();
  void drop(Entries::iterator entry);
  void publish_stats();

  const std::string state_dir_;

  mutable std::mutex mutex_;
  Limits limits_;
  std::optional<Disk> disk_;
  Entries entries_;
  std::map<WindowId, Pending> pending_;
  std::set<WindowId> in_memory_;
  std::map<WindowId, FileName> unrecorded_;  // delivered while the disk could not say so
  // What is found on disk is older than what this run made, even if the disk appears late.
  WindowId next_found_id_ = 1;
  WindowId next_id_ = WindowId{1} << 40;
  std::optional<uint64_t> ceiling_;     // of disk_bytes, while the disk is nearly full
  Duration clock_ = clock_setting();    // as of the last window
  std::set<std::string> names_ = {""};  // of destinations
  const std::string* destination_ = &*names_.begin();
  std::function<bool(const std::string&)> takes_over_;
  Destinations destinations_;
  bool destinations_changed_ = false;  // since they were written
  StoreStats stats_;
  bool warned_of_disk_ = false;
  bool dropping_ = false;

  mutable std::mutex published_mutex_;
  StoreStats published_;
};

}  // namespace wick::history
