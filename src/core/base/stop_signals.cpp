#include "base/stop_signals.hpp"

#include <sys/signalfd.h>

#include <csignal>

namespace wick {

Result<StopSignals> StopSignals::block(bool reloads) {
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  StopSignals watch;
  watch.reloads_ = reloads;
  watch.under_nohup_ = hang_up.sa_handler == SIG_IGN;
  watch.had_terminal_ = isatty(STDERR_FILENO) != 0;

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  // A blocked signal is delivered even when ignored, which would defeat nohup.
  if (reloads || !watch.under_nohup_) sigaddset(&signals, SIGHUP);
  watch.fd_.reset(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!watch.fd_) return fail_errno("cannot watch for signals");
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return watch;
}

std::optional<StopSignal> StopSignals::take() const {
  signalfd_siginfo info{};
  if (read(fd_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  StopSignal signal{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
  if (signal.number != SIGHUP) return signal;
  signal.asks_reload = info.ssi_code == SI_QUEUE;
  if (signal.asks_reload) return signal;
  // A shell or sudo passes a hang-up on as an ordinary signal, but the terminal is gone by then.
  const bool hung_up = signal.from_terminal || (had_terminal_ && isatty(STDERR_FILENO) == 0);
  if (hung_up && under_nohup_) return std::nullopt;
  signal.asks_reload = reloads_ && !hung_up;
  return signal;
}

}  // namespace wick
