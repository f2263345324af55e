#include "symbolize/children.hpp"

#include <malloc.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/byte_reader.hpp"
#include "symbolize/protocol.hpp"
#include "symbolize/sandbox.hpp"

namespace wick::symbolize {
namespace {

constexpr std::string_view child_name = "wick-names";
constexpr std::string_view launcher_flag = "--launcher";
constexpr time_t max_cpu_seconds_per_question = 2;
constexpr Duration cpu_between_trims = std::chrono::milliseconds(5);

Duration own_cpu_time() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

Result<> answer_next(debuginfo::Namer& namer, int socket) {
  Message message = TRY(receive_message(socket, no_deadline));
  // Left to its default, SIGPROF ends the process.
  const itimerval limit{.it_value = {.tv_sec = max_cpu_seconds_per_question}};
  setitimer(ITIMER_PROF, &limit, nullptr);
  const std::string reply = encode_answers(TRY(namer.answer(decode_question(message))));
  message.fds.clear();
  return send_message(socket, reply, {}, no_deadline);
}

void run_worker(Message order, pid_t launcher) {
  const int socket = order.fds.front().get();
  const uint64_t allowance = ByteReader(order.bytes).read<uint64_t>();
  close(kept_descriptor);
  // The launcher has one thread, so this follows the whole process.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != launcher) return;
  confine(allowance);
  debuginfo::Namer namer(order.fds.size() > 1 ? std::move(order.fds[1]) : Fd());
  if (!send_message(socket, {}, {}, no_deadline)) return;
  // Trimming costs more than most questions, and only the slow ones use much memory.
  Duration trimmed_at{};
  while (answer_next(namer, socket)) {
    const Duration used = own_cpu_time();
    if (used - trimmed_at < cpu_between_trims) continue;
    malloc_trim(0);
    trimmed_at = used;
  }
}

void run_launcher(int socket) {
  prctl(PR_SET_NAME, std::string(child_name).c_str());
  if (!leave_parent(socket) || !drop_privileges()) return;
  if (!send_message(kept_descriptor, {}, {}, no_deadline)) return;
  const pid_t launcher = getpid();
  pid_t worker = 0;
  while (true) {
    auto order = receive_message(kept_descriptor, no_deadline);
    if (worker > 0) {
      kill(worker, SIGKILL);
      waitpid(std::exchange(worker, 0), nullptr, 0);
    }
    if (!order) return;
    if (order->fds.empty()) continue;
    worker = fork();
    if (worker == 0) return run_worker(std::move(*order), launcher);
  }
}

// Neither child may return or throw into the program that it was copied from.
[[noreturn]] void become_launcher(int socket) {
  try {
    run_launcher(socket);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

// This runs before main, so spawn_launcher works in any program that links this module.
[[gnu::constructor]] void become_launcher_if_asked(int count, char** arguments) {
  if (count == 2 && arguments[0] == child_name && arguments[1] == launcher_flag) {
    become_launcher(kept_descriptor);
  }
}

}  // namespace

Result<pid_t> fork_launcher(int socket) {
  const pid_t pid = fork();
  if (pid < 0) return fail_errno("cannot fork");
  if (pid == 0) become_launcher(socket);
  return pid;
}

Result<pid_t> spawn_launcher(int socket) {
  std::string name(child_name);
  std::string flag(launcher_flag);
  const std::array<char*, 3> arguments = {name.data(), flag.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t pid = 0;
  int code = posix_spawn_file_actions_adddup2(&actions, socket, kept_descriptor);
  if (code == 0) {
    // The loader may need LD_LIBRARY_PATH. The launcher erases its environment first thing.
    code = posix_spawn(&pid, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) return system_failure(code, "cannot run /proc/self/exe");
  return pid;
}

}  // namespace wick::symbolize
