#include "sandbox/reader.hpp"

#include <poll.h>

#include <algorithm>

namespace wick::sandbox {
namespace {

Result<bool> locate_job(Opener& opener, const std::string& path) {
  opener.give(TRY(opener.locate(opener.handle(0), opener.handle(0), path)));
  return true;
}

Result<std::string> read_job(Opener& opener, uint64_t offset, uint64_t size) {
  const Fd file = TRY(opener.open(opener.handle(0)));
  std::string bytes(size, '\0');
  bytes.resize(read_at(file.get(), offset, {reinterpret_cast<uint8_t*>(bytes.data()), size}));
  return bytes;
}

}  // namespace

Result<Fd> Reader::locate(int root, const std::string& path) {
  if (auto known = locate_in_cache(root, path)) return std::move(*known);
  Message reply = TRY(exchange(in_opener<locate_job>({root}, path), usual_deadline()));
  if (reply.fds.empty()) return system_failure(EMFILE, path);
  return std::move(reply.fds.front());
}

Result<std::string> Reader::read(int handle, uint64_t offset, uint64_t size) {
  return run(in_opener<read_job>({handle}, offset, size));
}

void Reader::allow(uint64_t data_bytes) {
  if (std::exchange(options_.child.data_bytes, data_bytes) != data_bytes) rest();
}

Result<Message> Reader::exchange(const Request& request, SteadyTime deadline) {
  if (std::ranges::count(request.handles, -1) != 0) return system_failure(EBADF, "no such file");
  if (!helper_) helper_ = std::make_unique<Helper>(*sandbox_, options_);
  auto reply = helper_->begin(request, patience_).and_then([&] { return await_reply(deadline); });
  refusals_ += !reply && reply.error().kind == ErrorKind::Unavailable ? 1 : 0;
  return reply;
}

Result<Message> Reader::await_reply(SteadyTime deadline) {
  using std::chrono::milliseconds;
  const auto tick = std::chrono::duration_cast<milliseconds>(Helper::between_looks);
  Duration patience = patience_;
  for (Duration asleep{};;) {
    const auto left = std::chrono::ceil<milliseconds>(deadline - steady_now());
    const auto wait = asleep > Duration() ? tick : std::clamp(left, milliseconds(), tick);
    pollfd reply{helper_->socket(), POLLIN, 0};
    const int ready = poll(&reply, 1, static_cast<int>(wait.count()));
    if (ready > 0) return helper_->finish();
    if (ready < 0) continue;
    asleep = helper_->look();
    if (asleep >= patience && std::ranges::none_of(helper_->suspects(), &Mount::is_served)) {
      patience = Sandbox::longest_silence;
    }
    if (asleep >= patience) {
      sandbox_->set_aside(std::move(helper_), asleep);
      return fail(ErrorKind::Unavailable, "its file system does not answer");
    }
    // One that sleeps is not ended, or a hung mount would pass for a slow file.
    if (asleep == Duration() && steady_now() >= deadline) {
      rest();
      return Failure(Error{ErrorKind::Unavailable, "it took too long", ETIMEDOUT});
    }
  }
}

}  // namespace wick::sandbox
