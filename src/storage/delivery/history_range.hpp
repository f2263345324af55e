// A range of history as an outbox, for sending it again beside an agent or without one. Whatever is
// not known to be unsent is in doubt, so the server is asked first. One thread. It remembers each
// window's name, and the progress of those that are begun and unfinished.
#pragma once

#include <map>

#include "history/disk.hpp"

namespace wick::delivery {

struct RangeSelection {
  std::string state_dir;
  WallTime from;  // a window counts where it starts
  WallTime to;
  std::string service;  // empty for all
};

class HistoryRange : public history::Outbox {
 public:
  [[nodiscard]] static Result<std::unique_ptr<HistoryRange>> open(const RangeSelection& selection,
                                                                  const std::string& destination);

  std::vector<history::Waiting> waiting(const std::string& destination) const override;
  Result<history::StoredWindow> read(history::WindowId id) override;
  Result<std::vector<history::Progress>> claim(history::WindowId id, size_t profiles) override;
  void record(history::WindowId id, std::span<const history::Progress> progress,
              bool durable) override;
  void release(history::WindowId id) override;
  void park(std::span<const history::WindowId> ids, history::Parked reason) override;
  void set_aside(history::WindowId id) override { windows_.erase(id); }
  void note_accepted(const std::string& /*destination*/) override {}

  // Those that have a profile of the service, of the windows that were read.
  uint64_t matching_windows() const { return matching_windows_; }
  // They wait for an agent, and this user could not tell it that they were sent.
  uint64_t unclaimable_windows() const { return unclaimable_windows_; }
  uint64_t parked_profiles() const;

 private:
  struct Entry {
    history::FileName name;
    history::Waiting waiting;
    bool is_pending = false;   // for the agent
    bool is_for_here = false;  // and for this destination
    std::vector<bool> wanted;
    std::vector<history::Progress> progress;
    std::optional<std::vector<history::Progress>> agents;  // the agent's record, as last seen
    bool was_asked = false;
  };

  HistoryRange(history::Disk disk, std::string service)
      : disk_(std::move(disk)), service_(std::move(service)) {}

  history::Disk disk_;
  std::string service_;
  std::map<history::WindowId, Entry> windows_;
  uint64_t matching_windows_ = 0;
  uint64_t unclaimable_windows_ = 0;
};

}  // namespace wick::delivery
