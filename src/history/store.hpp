// The agent's history: recent windows, and which of them still wait for the server. The reporter
// appends while the uploader reads; every method locks. Bounded by Limits, and to 200,000 windows.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/disk.hpp"
#include "history/window_file.hpp"

namespace wick::history {

struct Limits {
  uint64_t max_bytes = uint64_t{256} << 20;  // on disk; the newest window always stays
  Duration max_age = std::chrono::hours(24);
  uint64_t max_memory_bytes = uint64_t{8} << 20;  // while the disk takes no writes
};

struct StoreStats {
  uint64_t windows = 0;
  uint64_t disk_bytes = 0;
  uint64_t memory_bytes = 0;
  uint64_t pending_windows = 0;
  uint64_t dropped_windows = 0;     // pruned before they were delivered
  bool short_of_space = false;      // so history has stopped growing
  std::optional<Error> disk_error;  // why windows are in memory
};

// Grows with each window, and means nothing in the next run.
using WindowId = uint64_t;

struct PendingWindow {
  WindowFile file;
  std::vector<Progress> progress;  // one per profile
};

class Store {
 public:
  // A disk that takes no writes is not a failure: windows wait in memory until it does.
  [[nodiscard]] static Result<std::unique_ptr<Store>> open(std::string state_dir, Limits limits);

  // They apply from the next append.
  void set_limits(Limits limits);

  // Also prunes. Fails only for a window over max_window_bytes.
  [[nodiscard]] Result<WindowId> append(const Window& window, bool for_delivery);

  // Oldest first.
  std::vector<WindowId> pending() const;

  // Fails with Gone once the window is pruned, and otherwise as WindowFile::parse does.
  [[nodiscard]] Result<PendingWindow> load(WindowId id);

  // What load would give without reading the file. Nothing unless this run has seen it.
  std::optional<std::vector<Progress>> progress(WindowId id) const;

  // After either. What `advance` records survives a kill, and after `commit` a power cut too.
  // Commit ends the wait of a window whose profiles are all done.
  void advance(WindowId id, size_t profile, Progress progress);
  void commit(WindowId id);

  // Stops offering a window that cannot be read. Its files stay, for a later run to try.
  void set_aside(WindowId id);

  // As of the last change. Never waits for the disk.
  StoreStats stats() const;

 private:
  struct Entry {
    WindowName name;
    uint64_t size = 0;
    SteadyTime ended;                // steady, so that a clock step prunes nothing
    std::string unwritten;           // the window, until it is on disk
    std::vector<Progress> progress;  // while it is pending, once known
  };
  using Entries = std::map<WindowId, Entry>;

  Store(std::string state_dir, Limits limits);

  Result<> attach();
  void detach();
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
  std::set<WindowId> pending_;
  std::set<WindowId> in_memory_;
  std::set<WindowId> unrecorded_;  // delivered while the disk could not say so
  // What is found on disk is older than what this run made, even if the disk appears late.
  WindowId next_found_id_ = 1;
  WindowId next_id_ = WindowId{1} << 40;
  std::optional<uint64_t> ceiling_;  // of disk_bytes, while the disk is nearly full
  StoreStats stats_;
  bool warned_of_disk_ = false;
  bool dropping_ = false;

  mutable std::mutex published_mutex_;
  StoreStats published_;
};

}  // namespace wick::history
