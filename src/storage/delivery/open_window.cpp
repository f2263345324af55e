#include "delivery/open_window.hpp"

#include "base/hash.hpp"

namespace wick::delivery {

SeriesKey series_key(const Profile& profile) {
  SeriesKey key = hash_text(profile.value_type.type.text());
  for (const auto& [name, value] : profile.labels) {
    key = BytesHash()(std::array{key, hash_text(name), hash_text(value)});
  }
  return key;
}

Result<std::unique_ptr<OpenWindow>> OpenWindow::claim(history::Outbox& outbox,
                                                      const history::Waiting& window,
                                                      Duration shift, SharedProfiles at_hand) {
  std::unique_ptr<OpenWindow> open(new OpenWindow(outbox, window, shift));
  open->profiles_ = std::move(at_hand);
  if (!open->profiles_) {
    open->file_ = TRY(outbox.read(window.id));
    open->profiles_ = std::make_shared<const std::vector<Profile>>(open->file_->headings());
  }
  open->progress_ = TRY(outbox.claim(window.id, open->profiles_->size()));
  open->is_claimed_ = true;
  return open;
}

OpenWindow::~OpenWindow() {
  if (!is_claimed_) return;
  save();
  outbox_.release(window_.id);
}

Result<std::shared_ptr<const Profile>> OpenWindow::with_stacks(size_t profile) const {
  if (file_) return std::make_shared<const Profile>(TRY(file_->profile(profile)));
  return std::shared_ptr<const Profile>(profiles_, &profiles()[profile]);
}

void OpenWindow::set_progress(size_t profile, history::Progress progress) {
  has_changed_ |= std::exchange(progress_[profile], progress) != progress;
}

void OpenWindow::save(bool durable) {
  if (std::exchange(has_changed_, false)) outbox_.record(window_.id, progress_, durable);
}

}  // namespace wick::delivery
