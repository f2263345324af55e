#include "delivery/delivery.hpp"

#include "base/log.hpp"
#include "delivery/uploader.hpp"

namespace wick::delivery {
namespace {

Result<Delivery::Change> with_connection(DeliveryOptions options) {
  Delivery::Change change{std::move(options)};
  if (const DeliveryOptions& given = change.options; given.server) {
    change.destination = TRY(Destination::open(*given.server, given.protocol, given.backoff));
    change.destination->pushed_labels = given.pushed_labels;
  }
  return change;
}

// Unlike a full disk, a lack of permission will not pass, and the profiles would go nowhere.
Result<> check_has_outlet(const DeliveryOptions& options, const history::Store& store) {
  const std::optional<Error> disk_error = store.stats().disk_error;
  if (options.server || !disk_error || disk_error->system_code != EACCES) return {};
  return fail(
      ErrorKind::Invalid,
      "nowhere to keep profiles: {} is not writable; give another --state-dir, or a --server",
      options.state_dir);
}

}  // namespace

Delivery::Delivery() = default;
Delivery::~Delivery() = default;

Result<std::unique_ptr<Delivery>> Delivery::start(DeliveryOptions options) {
  Change change = TRY(with_connection(std::move(options)));
  std::unique_ptr<Delivery> delivery(new Delivery());
  delivery->state_dir_ = change.options.state_dir;
  delivery->store_ = TRY(history::Store::open(delivery->state_dir_, change.options.history));
  delivery->compactor_.emplace(*delivery->store_);
  TRY(check_has_outlet(change.options, *delivery->store_));
  TRY(delivery->apply(std::move(change)));
  return delivery;
}

Result<Delivery::Change> Delivery::check(DeliveryOptions options) const {
  if (options.state_dir != state_dir_) {
    return fail(ErrorKind::Invalid, "state-dir changes only with a restart");
  }
  TRY(check_has_outlet(options, *store_));
  return with_connection(std::move(options));
}

Result<> Delivery::apply(Change change) {
  store_->set_limits(change.options.history);
  if (!change.destination) {
    uploader_.reset();
    health_.set_server({});
    return {};
  }
  Destination& destination = *change.destination;
  store_->set_destination(destination.name,
                          [name = destination.name, all = change.options.moves_backlog](
                              const auto& other) { return all || only_adds_user(other, name); });
  const history::StoreStats stats = store_->stats();
  if (!stats.other_destination.empty()) {
    log::warning(
        "the backlog that was taken for {} stays with it; --move-backlog would send it to {}",
        stats.other_destination, destination.name);
  }
  if (uploader_) {
    uploader_->redirect(std::move(destination));
  } else {
    uploader_ = TRY(Uploader::start(*store_, health_, std::move(destination)));
  }
  return {};
}

void Delivery::submit(Window window) {
  const auto id = store_->append(window, uploader_ != nullptr);
  if (!id) {
    if (oversized_windows_++ == 0) log::error("{}; shorten --interval", id.error().message);
  } else if (uploader_ && !window.profiles.empty()) {
    uploader_->offer(*id, std::move(window.profiles));
  }
  compactor_->start_if_due();
}

void Delivery::finish(Duration grace) {
  if (!uploader_) return;
  uploader_->finish(grace);
  const history::StoreStats left = store_->stats();
  const uint64_t windows = left.pending_windows + left.all_parked();
  if (windows == 0) return;
  log::warning("{} window{} not delivered; {}", windows, windows == 1 ? " was" : "s were",
               left.memory_bytes == 0 ? "the next run with this --state-dir will push what is left"
                                      : "what could not be written to disk is lost");
}

DeliveryStats Delivery::stats() const {
  return {store_->stats(), health_.stats(), oversized_windows_};
}

std::optional<WallTime> Delivery::last_accepted(const std::string& service) const {
  return health_.last_accepted(service);
}

}  // namespace wick::delivery
