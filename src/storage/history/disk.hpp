// A hold on a state directory. One thread at a time; the Store sets the bounds.
//
//   history/NAME          a window or a block of them, written once
//   outbox/NAME           present until that window is delivered: a Progress for each profile
//   outbox/destinations   the server and tenant that each of those is for
//   outbox/lock           keeps a second agent out, and two senders off one window
//
// An outbox file is made with its window and then only overwritten or removed, so progress can be
// recorded on a full disk.
#pragma once

#include <fcntl.h>

#include <span>
#include <string>
#include <vector>

#include "history/destinations.hpp"
#include "history/folder.hpp"
#include "history/outbox.hpp"

namespace wick::history {

class Disk {
 public:
  struct Found {
    FileName name;
    uint64_t size = 0;
    std::vector<FileName> pending;  // those of its windows that wait
  };

  [[nodiscard]] static Result<Disk> open(const std::string& state_dir);
  // Beside an agent, or without one. It makes and removes nothing.
  [[nodiscard]] static Result<Disk> visit(const std::string& state_dir);

  // Oldest first.
  [[nodiscard]] Result<std::vector<Found>> list() const;
  // The same, after clearing up what an earlier run left. Call it before the first write.
  [[nodiscard]] Result<std::vector<Found>> recover();

  // Gives `name` its sequence. With no progress, the window is not for delivery.
  [[nodiscard]] Result<> write(FileName& name, std::string_view bytes,
                               std::span<const Progress> progress);
  [[nodiscard]] Result<std::shared_ptr<const HistoryFile>> open_file(const FileName& file) const;
  // From its own file, or from the block that has replaced that.
  [[nodiscard]] Result<StoredWindow> read(const FileName& window);
  uint64_t size(const FileName& file) const { return windows_.size(file.text()); }
  // Leaves the outbox alone.
  void remove(const FileName& file) const { windows_.remove(file.text()); }
  uint64_t next_sequence() const { return next_sequence_; }

  [[nodiscard]] Result<Destinations> read_destinations() const;
  [[nodiscard]] Result<> write_destinations(const Destinations& destinations) const;

  // Whether this user may claim windows and record their progress.
  bool can_claim() const { return static_cast<bool>(lock_); }
  // False while another process has it.
  bool claim(const FileName& name) const { return set_lock(name, F_WRLCK); }
  void release(const FileName& name) const { set_lock(name, F_UNLCK); }

  // Nothing if the window does not wait. What cannot be read counts as not sent.
  std::optional<std::vector<Progress>> read_progress(const FileName& name, size_t profiles) const;
  [[nodiscard]] Result<> write_progress(const FileName& name, std::span<const Progress> progress,
                                        bool durable) const;
  // When its progress was last written, if it waits.
  std::optional<WallTime> last_recorded(const FileName& name) const;
  // False if the window would still look pending to the next run.
  bool remove_progress(const FileName& name) const;

  // Whether writing this much would leave others less than 5% of the disk, or of 1 GiB.
  bool is_short_of(uint64_t bytes) const;

 private:
  bool set_lock(const FileName& name, short type) const;

  Folder windows_;
  std::optional<Folder> outbox_;  // only a visitor can find none
  Fd lock_;
  uint64_t next_sequence_ = 1;
  std::weak_ptr<const HistoryFile> last_read_;  // whose index its other windows can share
};

}  // namespace wick::history
