#include "agent/sidecar.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <climits>
#include <csignal>
#include <thread>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/stop_signals.hpp"
#include "process/family.hpp"
#include "status/json.hpp"
#include "status/socket.hpp"

namespace wick::agent {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_pause = 5s;
constexpr Duration longest_pause = 5min;
constexpr Duration longest_start = 20s;

class Keeper {
 public:
  Keeper(std::string state_dir, StopSignals signals, const sigset_t& usual_mask)
      : state_dir_(std::move(state_dir)), signals_(std::move(signals)), usual_mask_(usual_mask) {}

  void keep_up(const std::function<Result<int>()>& run_agent) {
    std::string logged;
    for (Duration pause = first_pause; !is_stopping_; pause = std::min(2 * pause, longest_pause)) {
      const SteadyTime start = steady_now();
      const Result<> ended = try_agent(run_agent);
      if (is_stopping_) return;
      const std::string reason = ended ? "the agent has ended" : ended.error().message;
      const bool ran_long = steady_now() - start > longest_pause;
      if (ran_long) pause = first_pause;
      if (std::exchange(logged, reason) != reason || ran_long)
        log::error("not sampling, and will try again: {}", reason);
      report_failure(reason, pause);
    }
  }

 private:
  Result<> try_agent(const std::function<Result<int>()>& run_agent) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return fail_errno("cannot make a pipe");
    const Fd hears(ends[0]);
    const Fd tells(ends[1]);
    const pid_t agent = fork();
    if (agent < 0) return fail_errno("cannot start the agent");
    if (agent == 0) {
      prctl(PR_SET_PDEATHSIG, SIGTERM);
      pthread_sigmask(SIG_SETMASK, &usual_mask_, nullptr);
      const Result<int> status = run_agent();
      if (!status) (void)write_all(tells.get(), status.error().message.substr(0, PIPE_BUF));
      _exit(status.value_or(1));
    }
    const int status = wait_for(agent);
    std::array<char, PIPE_BUF> told{};
    if (const ssize_t size = read(hears.get(), told.data(), told.size()); size > 0)
      return fail(ErrorKind::Failed, "{}", std::string(told.data(), static_cast<size_t>(size)));
    if (!WIFSIGNALED(status)) return {};
    return fail(ErrorKind::Failed, "the agent was ended by signal {}", WTERMSIG(status));
  }

  int wait_for(pid_t agent) {
    const Fd exit_watch = process::watch_for_exit(static_cast<uint32_t>(agent));
    int status = 0;
    // A kernel that is too old to be sampled may have no pidfd either.
    while (waitpid(agent, &status, WNOHANG) == 0) {
      if (const auto signal = take_signal(exit_watch.get(), exit_watch ? 1h : 100ms))
        kill(agent, signal->asks_reload ? SIGHUP : SIGTERM);
    }
    return status;
  }

  void report_failure(const std::string& reason, Duration pause) {
    status::Report report{.state = status::State::Unhealthy,
                          .summary = "not sampling",
                          .version = WICK_VERSION,
                          .pid = getpid(),
                          .started = started_,
                          .findings = {{Severity::Problem, "sidecar", reason,
                                        "The sidecar stays up so that the pod does, and tries "
                                        "again at least every 5 minutes."}}};
    // Without it, the log still says why.
    const auto socket = status::StatusSocket::open(state_dir_, [report]() mutable {
      report.now = wall_now();
      return status::report_json(report);
    });
    take_signal(-1, pause);
  }

  std::optional<StopSignal> take_signal(int or_readable, Duration patience) {
    std::array<pollfd, 2> events = {{{signals_.fd(), POLLIN, 0}, {or_readable, POLLIN, 0}}};
    poll(events.data(), events.size(), static_cast<int>(patience / 1ms));
    const auto signal = signals_.take();
    is_stopping_ |= signal && !signal->asks_reload;
    return signal;
  }

  std::string state_dir_;
  StopSignals signals_;
  sigset_t usual_mask_;
  WallTime started_ = wall_now();
  bool is_stopping_ = false;
};

}  // namespace

Result<> keep_agent_up(const std::string& state_dir,
                       const std::function<Result<int>()>& run_agent) {
  if (getpid() == 1)
    log::warning("no other container's processes can be seen; set shareProcessNamespace: true");
  sigset_t usual_mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &usual_mask);
  Keeper(state_dir, TRY(StopSignals::block(true)), usual_mask).keep_up(run_agent);
  return {};
}

void await_agent(const std::string& state_dir) {
  const SteadyTime deadline = steady_now() + longest_start;
  while (!status::find_agent(state_dir) && steady_now() < deadline)
    std::this_thread::sleep_for(20ms);
}

}  // namespace wick::agent
