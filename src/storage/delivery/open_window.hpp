// A window that is claimed from an outbox for one round. One thread. It holds the window's file,
// and decodes one profile at a time.
#pragma once

#include <memory>

#include "history/outbox.hpp"

namespace wick::delivery {

using SharedProfiles = std::shared_ptr<const std::vector<Profile>>;

// The same for the profiles of one label set and type.
using SeriesKey = uint64_t;
SeriesKey series_key(const Profile& profile);

class OpenWindow {
 public:
  // `at_hand` are its profiles, if the caller has them. Fails as the outbox does.
  [[nodiscard]] static Result<std::unique_ptr<OpenWindow>> claim(history::Outbox& outbox,
                                                                 const history::Waiting& window,
                                                                 Duration shift,
                                                                 SharedProfiles at_hand);
  OpenWindow(const OpenWindow&) = delete;
  OpenWindow& operator=(const OpenWindow&) = delete;
  ~OpenWindow();

  history::WindowId id() const { return window_.id; }
  const history::Waiting& waiting() const { return window_; }
  // What is added to its times, if they came from a clock that was wrong.
  Duration shift() const { return shift_; }
  size_t stored_bytes() const { return file_ ? file_->bytes() : 0; }

  // These may lack their stacks.
  const std::vector<Profile>& profiles() const { return *profiles_; }
  [[nodiscard]] Result<std::shared_ptr<const Profile>> with_stacks(size_t profile) const;
  WallTime time_of(size_t profile) const { return profiles()[profile].start + shift_; }

  const std::vector<history::Progress>& progress() const { return progress_; }
  void set_progress(size_t profile, history::Progress progress);
  // Records what has changed.
  void save(bool durable = false);

 private:
  OpenWindow(history::Outbox& outbox, const history::Waiting& window, Duration shift)
      : outbox_(outbox), window_(window), shift_(shift) {}

  history::Outbox& outbox_;
  const history::Waiting window_;
  const Duration shift_;
  SharedProfiles profiles_;
  std::optional<history::StoredWindow> file_;
  std::vector<history::Progress> progress_;
  bool is_claimed_ = false;
  bool has_changed_ = false;
};

using OpenWindows = std::vector<std::unique_ptr<OpenWindow>>;

}  // namespace wick::delivery
