#include "sampler/perf_broker.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "base/log.hpp"
#include "process/capabilities.hpp"
#include "sampler/perf_events.hpp"
#include "sandbox/channel.hpp"
#include "sandbox/wire.hpp"

namespace wick::sampler {
namespace {

constexpr Duration reply_timeout = std::chrono::seconds(10);

// For a uprobe, the file comes with it. The reply is an errno value, or 0 and the event.
struct EventRequest {
  int64_t cpu = 0;
  int64_t period_ns = 0;
  int64_t counts_idle = 0;
  int64_t pid = 0;  // 0: a timer
  uint64_t offset = 0;
};

template <typename T>
Result<> send_value(int socket, const T& value, int fd, SteadyTime deadline) {
  return sandbox::send_message(socket, sandbox::encode(value), {&fd, fd >= 0 ? 1U : 0U}, deadline);
}

template <typename T>
Result<T> receive_value(int socket, Fd& fd, SteadyTime deadline) {
  sandbox::Message message = TRY(sandbox::receive_message(socket, deadline));
  if (!message.fds.empty()) fd = std::move(message.fds.front());
  return sandbox::decode<T>(message.bytes);
}

Fd ask_child(int socket, const EventRequest& request, int file) {
  const SteadyTime deadline = steady_now() + reply_timeout;
  Fd event;
  const auto code = send_value(socket, request, file, deadline).and_then([&] {
    return receive_value<int>(socket, event, deadline);
  });
  // A late reply would be taken for the next request's.
  if (!code) shutdown(socket, SHUT_RDWR);
  // A success with no descriptor means that this process had no room for one.
  errno = code == 0 ? EMFILE : code.value_or(EPIPE);
  return event;
}

// Ends when the agent closes its end, however that happens.
[[noreturn]] void serve_requests(int socket, bool with_uprobes) {
  sigset_t every_signal;
  sigfillset(&every_signal);
  sigprocmask(SIG_SETMASK, &every_signal, nullptr);
  prctl(PR_SET_NAME, "wick-timers");
  // Not dumpable, so that its memory belongs to root and not to the agent's user.
  if (!process::keep_only_admin() || prctl(PR_SET_DUMPABLE, 0) != 0 ||
      dup2(socket, STDIN_FILENO) < 0) {
    _exit(1);
  }
  closefrom(STDIN_FILENO + 1);
  while (true) {
    Fd file;
    const auto request = receive_value<EventRequest>(STDIN_FILENO, file, sandbox::no_deadline);
    if (!request) _exit(0);
    Fd event;
    errno = EPERM;
    if (request->pid == 0) {
      event = open_cpu_timer(static_cast<int>(request->cpu), request->period_ns,
                             request->counts_idle != 0);
    } else if (with_uprobes) {
      event = open_process_uprobe(request->pid, file.get(), request->offset);
    }
    const int code = event ? 0 : errno;
    if (!send_value(STDIN_FILENO, code, event.get(), sandbox::no_deadline)) _exit(0);
  }
}

}  // namespace

Result<std::shared_ptr<PerfBroker>> PerfBroker::start(const Options& options) {
  auto broker = std::make_shared<PerfBroker>();
  broker->with_uprobes_ =
      options.types.has_any({ProfileType::Alloc, ProfileType::InUse}) && options.has_scope();
  if (process::admin_is_spare() && (broker->with_uprobes_ || timers_need_admin())) {
    TRY(broker->start_child());
  }
  return broker;
}

Result<> PerfBroker::start_child() {
  auto [ours, theirs] = TRY(sandbox::make_channel());
  const pid_t child = fork();
  if (child < 0) return fail_errno("cannot fork");
  if (child == 0) serve_requests(theirs.get(), with_uprobes_);
  socket_ = std::move(ours);
  child_ = child;
  return {};
}

PerfBroker::~PerfBroker() {
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

Fd PerfBroker::open_timer(int cpu, int64_t period_ns, bool counts_idle) {
  if (child_ == 0) return open_cpu_timer(cpu, period_ns, counts_idle);
  return ask_child(socket_.get(),
                   {.cpu = cpu, .period_ns = period_ns, .counts_idle = counts_idle ? 1 : 0}, -1);
}

Fd PerfBroker::open_uprobe(uint32_t pid, int file, uint64_t offset) {
  if (child_ == 0) return open_process_uprobe(pid, file, offset);
  return ask_child(socket_.get(), {.pid = pid, .offset = offset}, file);
}

void PerfBroker::share_timers(const Options& options, uint32_t pid_namespace) {
  if (shared_timers_) return;
  auto joined = SharedTimers::join(options, pid_namespace);
  if (!joined) log::info("this agent has timers of its own: {}", joined.error().message);
  shared_timers_ = joined ? std::move(*joined) : nullptr;
}

bool PerfBroker::may_open_uprobes() const {
  return child_ != 0 ? with_uprobes_ : process::has_admin() && !process::admin_is_spare();
}

}  // namespace wick::sampler
