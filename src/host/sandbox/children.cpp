#include "sandbox/children.hpp"

#include <malloc.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "sandbox/job.hpp"

namespace wick::sandbox {

using Constructor = void (*)(int count, char** arguments, char** variables);
[[gnu::visibility("hidden")]] extern Constructor first_constructor[] asm("__init_array_start");
[[gnu::visibility("hidden")]] extern Constructor end_of_constructors[] asm("__init_array_end");

namespace {

constexpr std::string_view launcher_name = "wick-launcher";
constexpr std::array<std::string_view, 2> role_flags = {"--openers", "--parsers"};
constexpr time_t max_cpu_seconds_per_job = 2;
constexpr Duration cpu_between_trims = std::chrono::milliseconds(5);
constexpr Duration time_for_helpers_to_end = std::chrono::milliseconds(100);

std::vector<int> numbers_of(std::span<const Fd> fds) {
  std::vector<int> numbers;
  for (const Fd& fd : fds) numbers.push_back(fd.get());
  return numbers;
}

Result<> run_opening(Message request) {
  ByteReader reader(request.bytes);
  Opener opener(std::move(request.fds), Wire<std::vector<uint64_t>>::take(reader),
                own_file_descriptor);
  const std::string reply = encode(detail::take_entry<OpenerEntry>(reader)(opener, reader));
  opener.leave();
  return send_message(kept_descriptor, reply, numbers_of(opener.given()), no_deadline);
}

Result<> run_parsing(Message request) {
  // Left to its default, SIGPROF ends the process.
  const itimerval limit{.it_value = {.tv_sec = max_cpu_seconds_per_job}};
  setitimer(ITIMER_PROF, &limit, nullptr);
  ByteReader reader(request.bytes);
  const std::string reply =
      detail::take_entry<ParserEntry>(reader)(numbers_of(request.fds), reader);
  request.fds.clear();
  return send_message(kept_descriptor, reply, {}, no_deadline);
}

void run_helper(Role role, const Order& order, std::vector<Fd> fds, pid_t launcher) {
  // The launcher has one thread, so this follows the whole process.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != launcher) return;
  prctl(PR_SET_NAME, order.name.data());
  dup2(fds.front().release(), kept_descriptor);
  const bool has_file = fds.size() > 1 && dup2(fds[1].release(), own_file_descriptor) >= 0;
  if (!has_file) dup2(STDIN_FILENO, own_file_descriptor);
  closefrom(own_file_descriptor + 1);
  confine(role, order.data_bytes);
  // Trimming costs more than most jobs, and only the slow ones use much memory.
  Duration trimmed_at{};
  while (true) {
    const std::chrono::seconds idle(order.idle_seconds);
    auto request =
        receive_message(kept_descriptor, idle.count() != 0 ? steady_now() + idle : no_deadline);
    if (!std::move(request).and_then(role == Role::Opener ? run_opening : run_parsing)) return;
    const Duration used = thread_cpu_time();
    if (used - trimmed_at < cpu_between_trims) continue;
    malloc_trim(0);
    trimmed_at = used;
  }
}

// Never waits: a helper that is stuck in the kernel does not end when it is killed.
void reap(int /*signal*/) {
  const int saved = errno;
  while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
  errno = saved;
}

void run_launcher(Role role, int socket) {
  prctl(PR_SET_NAME, std::string(launcher_name).c_str());
  if (!leave_parent(socket)) return;
  if (!(role == Role::Opener ? keep_only_reading() : drop_privileges())) return;
  signal(SIGCHLD, reap);
  if (!send_message(kept_descriptor, {}, {}, no_deadline)) return;
  const pid_t launcher = getpid();
  while (auto message = receive_message(kept_descriptor, no_deadline)) {
    const auto order = ByteReader(message->bytes).read<Order>();
    if (message->fds.empty()) {
      const auto helper = static_cast<pid_t>(order.pid_to_end);
      if (helper > 0 && waitpid(helper, nullptr, WNOHANG) == 0) kill(helper, SIGKILL);
      continue;
    }
    const pid_t helper = fork();
    if (helper == 0) return run_helper(role, order, std::move(message->fds), launcher);
    message->fds.clear();
    if (!send_message(kept_descriptor, encode(helper), {}, no_deadline)) break;
  }
  const SteadyTime deadline = steady_now() + time_for_helpers_to_end;
  while (waitpid(-1, nullptr, WNOHANG) >= 0 && steady_now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// No child may return or throw into the program that it was copied from.
[[noreturn]] void become_launcher(Role role, int socket) {
  try {
    run_launcher(role, socket);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

// This runs before main, so spawn_launcher works in any program that links this module.
[[gnu::constructor]] void become_launcher_if_asked(int count, char** arguments, char** variables) {
  if (count != 2 || arguments[0] != launcher_name) return;
  if (arguments[1] != role_flags[0] && arguments[1] != role_flags[1]) return;
  // This never returns, and in a static program the libraries' constructors come later.
  Constructor* later = std::find(first_constructor, end_of_constructors, &become_launcher_if_asked);
  while (++later < end_of_constructors) (*later)(count, arguments, variables);
  become_launcher(arguments[1] == role_flags[0] ? Role::Opener : Role::Parser, kept_descriptor);
}

}  // namespace

Result<pid_t> fork_launcher(Role role, int socket) {
  const pid_t pid = fork();
  if (pid < 0) return fail_errno("cannot fork");
  if (pid == 0) become_launcher(role, socket);
  return pid;
}

Result<pid_t> spawn_launcher(Role role, int socket) {
  std::string name(launcher_name);
  std::string flag(role_flags.at(static_cast<size_t>(role)));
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

}  // namespace wick::sandbox
