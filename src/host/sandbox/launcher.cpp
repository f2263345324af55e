#include "sandbox/launcher.hpp"

#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <thread>

#include "process/family.hpp"
#include "sandbox/wire.hpp"

namespace wick::sandbox {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_launch = 10s;

}  // namespace

bool Launcher::Child::claim() {
  const SteadyTime now = steady_now();
  const Duration idle = now - std::exchange(used_at_, now);
  return (lifetime_ == 0s || idle < lifetime_ * 9 / 10) && is_quiet(socket());
}

Result<> Launcher::prepare() {
  const std::lock_guard lock(mutex_);
  return start();
}

Result<> Launcher::start() {
  if (is_quiet(socket_.get())) return {};
  // A fork of a running agent would hold on to all its memory.
  const auto create = __libc_single_threaded != 0 ? fork_launcher : spawn_launcher;
  stop();
  auto [ours, theirs] = TRY(make_channel());
  pid_ = TRY(create(role_, theirs.get()));
  theirs.reset();
  TRY(receive_message(ours.get(), steady_now() + longest_launch));
  socket_ = std::move(ours);
  return {};
}

void Launcher::stop() {
  // A shutdown reaches the launcher even if another child has inherited this descriptor.
  if (socket_) shutdown(socket_.get(), SHUT_RDWR);
  socket_.reset();
  // One that has been stopped must not hold us up.
  const SteadyTime deadline = steady_now() + 200ms;
  while (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0 && steady_now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  pid_ = 0;
}

Result<std::unique_ptr<Launcher::Child>> Launcher::launch(const ChildOptions& options,
                                                          int own_file) {
  const std::lock_guard lock(mutex_);
  TRY(start());
  auto [ours, theirs] = TRY(make_channel());
  Order order{.data_bytes = options.data_bytes, .idle_seconds = options.idle_lifetime.count()};
  options.name.copy(order.name.data(), order.name.size() - 1);
  const std::array fds = {theirs.get(), own_file};
  const SteadyTime deadline = steady_now() + longest_launch;
  const auto pid = send_message(socket_.get(), encode(order),
                                std::span(fds).first(own_file >= 0 ? 2 : 1), deadline)
                       .and_then([&] { return receive_message(socket_.get(), deadline); })
                       .and_then([](const Message& reply) { return decode<pid_t>(reply.bytes); });
  // A late reply would be taken for the next order's.
  if (!pid) stop();
  if (!pid) return Failure(pid.error());
  if (*pid <= 0) return fail(ErrorKind::Failed, "cannot fork");
  if (!options.has_own_allowance) weighed_[ours.get()] = *pid;
  return std::make_unique<Child>(*this, *pid, std::move(ours), options.idle_lifetime);
}

void Launcher::end(pid_t child, int socket) {
  const std::lock_guard lock(mutex_);
  weighed_.erase(socket);
  if (!socket_) return;
  const std::string order = encode(Order{.pid_to_end = child});
  if (!send_message(socket_.get(), order, {}, steady_now() + 100ms)) stop();
}

uint64_t Launcher::heap_bytes() {
  const std::lock_guard lock(mutex_);
  const uint64_t inherited = socket_ ? process::heap_bytes(std::to_string(pid_)) : 0;
  uint64_t total = inherited;
  for (const auto& [socket, child] : weighed_) {
    if (has_hung_up(socket)) continue;
    total += std::max(process::heap_bytes(std::to_string(child)), inherited) - inherited;
  }
  return total;
}

}  // namespace wick::sandbox
