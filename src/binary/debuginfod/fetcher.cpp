#include "debuginfod/fetcher.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "http/client.hpp"
#include "http/url.hpp"

namespace wick::debuginfod {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_wanted = 256;

}  // namespace

Result<std::unique_ptr<Fetcher>> Fetcher::create(const Options& options,
                                                 std::shared_ptr<sandbox::Sandbox> sandbox) {
  std::vector<Server> servers;
  for (const std::string& url : options.urls) {
    const auto base = http::parse_base_url(url);
    if (!base) return with_context(base.error(), "--debuginfod");
    Server& server = servers.emplace_back(Server{base->text});
    if (base->user.empty() && base->password.empty()) continue;
    server.headers = {"Authorization: Basic " + http::base64(base->user + ":" + base->password)};
  }
  auto client = TRY(http::Client::create({.timeout = 15min}));
  return std::unique_ptr<Fetcher>(
      new Fetcher(options, std::move(sandbox), std::move(servers), std::move(client)));
}

Fetcher::Fetcher(const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox,
                 std::vector<Server> servers, std::unique_ptr<http::Client> client)
    : cache_(options.cache_dir, options.cache_bytes, std::move(sandbox)),
      servers_(std::move(servers)),
      client_(std::move(client)),
      patience_(options.patience) {}

Fetcher::~Fetcher() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  client_->cancel();
  if (thread_.joinable()) thread_.join();
}

Fd Fetcher::find(const std::string& build_id) {
  // It becomes part of a path and a URL.
  if (build_id.size() < 8 || build_id.size() > 128 ||
      build_id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return {};
  }
  if (Fd file = cache_.open(build_id)) return file;
  const std::lock_guard lock(mutex_);
  const SteadyTime* not_before = not_before_.find(build_id);
  if ((not_before != nullptr && steady_now() < *not_before) || wanted_.size() >= max_wanted ||
      std::ranges::count(wanted_, build_id) > 0) {
    return {};
  }
  wanted_.push_back(build_id);
  if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
  changed_.notify_all();
  return {};
}

Fd Fetcher::wait_for(const std::string& build_id) {
  Fd file = find(build_id);
  if (file || patience_ <= 0s) return file;
  if (!std::exchange(has_waited_, true))
    log::info("waiting up to {} for debuginfod", format_duration(patience_));
  const SteadyTime start = steady_now();
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, patience_,
                         [&] { return std::ranges::count(wanted_, build_id) == 0; })) {
    log::warning("debuginfod: not waiting any longer, so some frames may have no names");
  }
  lock.unlock();
  patience_ -= steady_now() - start;
  return find(build_id);
}

void Fetcher::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return closing_ || !wanted_.empty(); });
    if (closing_) return;
    const std::string build_id = wanted_.front();
    lock.unlock();
    Duration rest = 1h;
    try {
      rest = fetch(build_id);
    } catch (const std::exception& error) {
      log::error("debuginfod: {}: {}", build_id, error.what());
    }
    lock.lock();
    not_before_.insert(build_id, steady_now() + rest);
    wanted_.pop_front();
    changed_.notify_all();
  }
}

Duration Fetcher::fetch(const std::string& build_id) {
  Duration rest = 1h;
  for (const Server& server : servers_) {
    const auto added = cache_.add(build_id, [&](int fd, uint64_t max_bytes) {
      return download(server, build_id, fd, max_bytes);
    });
    if (added) {
      log::debug("debuginfod: got {} from {}", build_id, server.url);
      return 1h;
    }
    const Error& error = added.error();
    if (error.kind == ErrorKind::NoData) continue;
    if (error.kind == ErrorKind::Unavailable) rest = 5min;
    const bool warns = steady_now() >= next_warning_;
    if (warns) next_warning_ = steady_now() + 1h;
    if (warns || log::enabled(log::Level::Debug)) {
      log::warning("debuginfod: cannot get {} from {}: {}", build_id, server.url, error.message);
    }
  }
  return rest;
}

Result<> Fetcher::download(const Server& server, const std::string& build_id, int fd,
                           uint64_t max_bytes) {
  const http::Request request{.url = fmt::format("{}/buildid/{}/debuginfo", server.url, build_id),
                              .headers = server.headers,
                              .max_reply_bytes = max_bytes,
                              .download_to = fd};
  Result<http::Response> reply;
  client_->send({&request, 1}, [&](size_t, Result<http::Response> got) { reply = std::move(got); });
  // Being cancelled is no more worth a warning than an unknown file is.
  if (reply ? reply->status == 404 : reply.error().kind == ErrorKind::Gone) {
    return fail(ErrorKind::NoData, "not there");
  }
  // Asking again soon would only download as much again.
  if (!reply && static_cast<uint64_t>(lseek(fd, 0, SEEK_CUR)) >= max_bytes) {
    return fail(ErrorKind::Rejected,
                "it is over {} bytes, half of --debuginfod-cache-size or of the free space",
                max_bytes);
  }
  const int status = TRY(std::move(reply)).status;
  if (status == 200) return {};
  return fail(status >= 500 || status == 429 ? ErrorKind::Unavailable : ErrorKind::Rejected,
              "status {}", status);
}

}  // namespace wick::debuginfod
