#include "symbolize/worker.hpp"

#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <thread>

#include "symbolize/children.hpp"
#include "symbolize/protocol.hpp"

namespace wick::symbolize {

using namespace std::chrono_literals;

Result<> Worker::prepare() {
  // A fork of a running agent would hold on to all its memory.
  return start_launcher(__libc_single_threaded != 0 ? fork_launcher : spawn_launcher,
                        steady_now() + 10s);
}

Result<> Worker::start_launcher(Result<pid_t> (*launch)(int), SteadyTime deadline) {
  end_launcher();
  auto [ours, theirs] = TRY(make_channel());
  launcher_pid_ = TRY(launch(theirs.get()));
  theirs.reset();
  TRY(receive_message(ours.get(), deadline));
  launcher_ = std::move(ours);
  return {};
}

void Worker::end_launcher() {
  // A shutdown reaches the launcher even if another child has inherited this descriptor.
  if (launcher_) shutdown(launcher_.get(), SHUT_RDWR);
  launcher_.reset();
  worker_.reset();
  // A launcher that is stopped, or waits on a worker stuck in the kernel, must not hold us up.
  const SteadyTime deadline = steady_now() + 200ms;
  while (launcher_pid_ > 0 && waitpid(launcher_pid_, nullptr, WNOHANG) == 0 &&
         steady_now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  launcher_pid_ = 0;
}

Result<> Worker::start(SteadyTime deadline) {
  if (!is_quiet(launcher_.get())) TRY(start_launcher(spawn_launcher, deadline));
  if (is_quiet(worker_.get())) return {};
  auto [ours, theirs] = TRY(make_channel());
  const Fd scratch = debuginfo::open_scratch_file();
  const std::array fds = {theirs.get(), scratch.get()};
  const std::string_view order(reinterpret_cast<const char*>(&allowance_), sizeof allowance_);
  TRY(send_message(launcher_.get(), order, std::span(fds).first(scratch ? 2 : 1), deadline));
  theirs.reset();
  TRY(receive_message(ours.get(), deadline));
  worker_ = std::move(ours);
  return {};
}

Result<std::vector<debuginfo::Answer>> Worker::ask(const debuginfo::Question& question,
                                                   SteadyTime deadline) {
  std::vector<int> fds = {question.fd};
  fds.insert(fds.end(), question.companions.begin(), question.companions.end());
  auto answers = send_message(worker_.get(), encode_question(question), fds, deadline)
                     .and_then([&] { return receive_message(worker_.get(), deadline); })
                     .and_then([&](const Message& reply) {
                       return decode_answers(reply.bytes, question.offsets.size());
                     });
  if (!answers) stop();
  return answers;
}

void Worker::allow(uint64_t bytes) {
  bytes = std::min(bytes, max_allowance);
  if (bytes < allowance_) stop();
  allowance_ = bytes;
}

void Worker::stop() {
  if (!worker_) return;
  worker_.reset();
  if (!send_message(launcher_.get(), {}, {}, steady_now() + 100ms)) end_launcher();
}

}  // namespace wick::symbolize
