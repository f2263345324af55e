// The agent's hold on a state directory. One thread at a time; the Store sets the bounds.
//
//   history/NAME   a window, written once
//   outbox/NAME    present until that window is delivered: a Progress for each of its profiles
//   outbox/lock    keeps a second agent out
//
// An outbox file is made with its window and then only overwritten or removed, so progress can be
// recorded on a full disk.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "history/folder.hpp"

namespace wick::history {

// How much of one profile the server has answered for. It counts samples, not bytes, so it holds
// when the protocol or the size of a request changes.
struct Progress {
  static constexpr uint32_t all = UINT32_MAX;

  uint32_t samples = 0;
  uint32_t requests = 0;

  bool done() const { return samples == all; }
  bool operator==(const Progress&) const = default;
};
static_assert(sizeof(Progress) == 8);

class Disk {
 public:
  struct Found {
    WindowName name;
    uint64_t size = 0;
    bool pending = false;
  };

  [[nodiscard]] static Result<Disk> open(const std::string& state_dir);

  // What an earlier run left, oldest first. Call it before the first write.
  [[nodiscard]] Result<std::vector<Found>> recover();

  // Gives `name` its sequence. With no progress, the window is not for delivery.
  [[nodiscard]] Result<> write(WindowName& name, std::string_view bytes,
                               std::span<const Progress> progress);
  [[nodiscard]] Result<std::string> read(const WindowName& name) const;
  void remove(const WindowName& name) const;

  // What cannot be read counts as not sent.
  std::vector<Progress> read_progress(const WindowName& name, size_t profiles) const;
  [[nodiscard]] Result<> write_progress(const WindowName& name, size_t profile,
                                        Progress progress) const;
  void sync_progress(const WindowName& name) const;
  // False if the window would still look pending to the next run.
  bool remove_progress(const WindowName& name) const;

  // Whether writing this much would leave others less than 5% of the disk, or of 1 GiB.
  bool is_short_of(uint64_t bytes) const;

 private:
  Folder windows_;
  Folder outbox_;
  Fd lock_;
  uint64_t next_sequence_ = 1;
};

}  // namespace wick::history
