// The windows that wait for a server, as whoever sends them sees them: the agent's store, or a
// range of history that is sent again.
#pragma once

#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/history_file.hpp"

namespace wick::history {

// Grows with each window, and means nothing in the next run.
using WindowId = uint64_t;

// How much of one profile the server has answered for. It counts samples, not bytes, so it holds
// when the protocol or the size of a request changes. This is also its layout on disk.
struct Progress {
  static constexpr uint32_t all = UINT32_MAX;

  uint32_t samples = 0;
  uint32_t pieces : 31 = 0;
  bool in_doubt : 1 = false;  // the server may hold more than this

  bool done() const { return samples == all; }
  bool operator==(const Progress&) const = default;
};
static_assert(sizeof(Progress) == 8);

// What two records of one profile say together.
inline Progress furthest(Progress one, Progress other) {
  if (one.samples != other.samples) return one.samples > other.samples ? one : other;
  one.in_doubt = one.in_doubt || other.in_doubt;
  return one;
}

// Why a window is not part of the live backlog. It is still undelivered.
enum class Parked : uint8_t { No, TooOld, TooNew, ByLimit, Elsewhere };

// When the host booted, by its wall clock. It changes when someone sets that, and not in a suspend.
inline Duration clock_setting() {
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return wall_now().time_since_epoch() - std::chrono::seconds(uptime.tv_sec) -
         Duration(uptime.tv_nsec);
}

struct Waiting {
  WindowId id = 0;
  WallTime start;
  Parked parked = Parked::No;
  std::optional<Duration> clock;         // the setting that gave it its time, if this run did
  std::optional<SteadyTime> idle_since;  // if it is known that nobody has sent it since then
};

class Outbox {
 public:
  virtual ~Outbox() = default;

  // In the order of writing.
  virtual std::vector<Waiting> waiting(const std::string& destination) const = 0;

  // Fails with Gone once the window is pruned, and otherwise as HistoryFile::open does.
  [[nodiscard]] virtual Result<StoredWindow> read(WindowId id) = 0;

  // Keeps other senders off the window until it is released, and gives each profile's progress.
  // Fails with Unavailable while another sender has it.
  [[nodiscard]] virtual Result<std::vector<Progress>> claim(WindowId id, size_t profiles) = 0;
  // This survives a kill, and if `durable` a power cut too.
  virtual void record(WindowId id, std::span<const Progress> progress, bool durable) = 0;
  // Ends the wait of a window whose profiles are all done.
  virtual void release(WindowId id) = 0;

  virtual void park(std::span<const WindowId> ids, Parked reason) = 0;
  // Stops offering a window that cannot be read. Its files stay, for a later run to try.
  virtual void set_aside(WindowId id) = 0;

  virtual void note_accepted(const std::string& destination) = 0;
};

}  // namespace wick::history
