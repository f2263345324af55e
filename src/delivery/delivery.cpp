#include "delivery/delivery.hpp"

#include "base/log.hpp"
#include "delivery/uploader.hpp"

namespace wick::delivery {

Delivery::Delivery() = default;
Delivery::~Delivery() = default;

Result<std::unique_ptr<Delivery>> Delivery::start(DeliveryOptions options) {
  std::optional<pyroscope::Connection> connection;
  if (options.server) connection = TRY(pyroscope::Connection::open(std::move(*options.server)));
  std::unique_ptr<Delivery> delivery(new Delivery());
  delivery->store_ = TRY(history::Store::open(options.state_dir, options.history));

  const std::optional<Error> disk_error = delivery->store_->stats().disk_error;
  if (connection) {
    delivery->uploader_ = TRY(Uploader::start(*delivery->store_, std::move(*connection),
                                              options.protocol, options.backoff));
  } else if (disk_error && disk_error->system_code == EACCES) {
    // Unlike a full disk, this will not pass, and the profiles would go nowhere.
    return fail(
        ErrorKind::Invalid,
        "nowhere to keep profiles: {} is not writable; give another --state-dir, or a --server",
        options.state_dir);
  }
  return delivery;
}

void Delivery::submit(const Window& window) {
  const auto id = store_->append(window, uploader_ != nullptr);
  if (!id) {
    if (oversized_windows_++ == 0) log::error("{}; shorten --interval", id.error().message);
  } else if (uploader_) {
    uploader_->offer(*id);
  }
}

void Delivery::finish(Duration grace) {
  if (!uploader_) return;
  uploader_->finish(grace);
  const history::StoreStats left = store_->stats();
  if (left.pending_windows == 0) return;
  log::warning("{} window{} not delivered; {}", left.pending_windows,
               left.pending_windows == 1 ? " was" : "s were",
               left.memory_bytes == 0 ? "the next run with this --state-dir will push what is left"
                                      : "what could not be written to disk is lost");
}

DeliveryStats Delivery::stats() const {
  return {store_->stats(), uploader_ ? uploader_->stats() : UploadStats(), oversized_windows_};
}

}  // namespace wick::delivery
