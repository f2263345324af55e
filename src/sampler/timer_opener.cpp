#include "sampler/timer_opener.hpp"

#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::sampler {
namespace {

struct TimerRequest {
  int64_t cpu;
  int64_t period_ns;
};

// An errno value, or 0 with the timer attached.
struct TimerReply {
  TimerReply() = default;
  TimerReply(const TimerReply&) = delete;

  int code = 0;
  iovec data{&code, sizeof code};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

class OwnCapabilities {
 public:
  OwnCapabilities() { syscall(SYS_capget, &header_, sets_.data()); }

  bool has(int capability) const {
    return (sets_[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
  }

  // A process that may load kernel modules gains nothing by giving up anything else.
  bool admin_is_spare() const {
    return has(CAP_SYS_ADMIN) && has(CAP_BPF) && has(CAP_PERFMON) && has(CAP_CHECKPOINT_RESTORE) &&
           !has(CAP_SYS_MODULE);
  }

  bool keep_only(uint64_t mask) {
    for (auto& set : sets_) {
      set.effective &= static_cast<uint32_t>(mask);
      set.permitted &= static_cast<uint32_t>(mask);
      set.inheritable &= static_cast<uint32_t>(mask);
      mask >>= 32;
    }
    // Root would otherwise get them back with its next exec.
    return syscall(SYS_capset, &header_, sets_.data()) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
  }

 private:
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets_{};
};

constexpr uint64_t admin_capability = uint64_t{1} << CAP_SYS_ADMIN;

bool timers_need_admin() {
  const std::string level = read_file("/proc/sys/kernel/perf_event_paranoid", 64).value_or("");
  return parse_integer<int>(trim(level)).value_or(3) > 2;
}

Fd open_cpu_clock(const TimerRequest& request) {
  perf_event_attr timer{};
  timer.type = PERF_TYPE_SOFTWARE;
  timer.size = sizeof timer;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = static_cast<uint64_t>(request.period_ns);
  timer.disabled = 1;
  timer.exclude_idle = 1;
  return Fd(static_cast<int>(syscall(SYS_perf_event_open, &timer, -1, static_cast<int>(request.cpu),
                                     -1, PERF_FLAG_FD_CLOEXEC)));
}

// Ends when the agent closes its end, however that happens.
[[noreturn]] void serve_timers(int socket) {
  sigset_t every_signal;
  sigfillset(&every_signal);
  sigprocmask(SIG_SETMASK, &every_signal, nullptr);
  prctl(PR_SET_NAME, "wick-timers");
  // Not dumpable, so that its memory belongs to root and not to the agent's user.
  if (!OwnCapabilities().keep_only(admin_capability) || prctl(PR_SET_DUMPABLE, 0) != 0 ||
      dup2(socket, STDIN_FILENO) < 0) {
    _exit(1);
  }
  closefrom(STDIN_FILENO + 1);
  TimerRequest request{};
  while (recv(STDIN_FILENO, &request, sizeof request, 0) == sizeof request) {
    const Fd timer = open_cpu_clock(request);
    TimerReply reply;
    if (const int number = timer.get(); timer) {
      cmsghdr* header = CMSG_FIRSTHDR(&reply.message);
      header->cmsg_len = CMSG_LEN(sizeof number);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      memcpy(CMSG_DATA(header), &number, sizeof number);
    } else {
      reply.code = errno;
      reply.message.msg_controllen = 0;
    }
    sendmsg(STDIN_FILENO, &reply.message, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

Result<std::shared_ptr<TimerOpener>> TimerOpener::share() {
  static std::weak_ptr<TimerOpener> existing;
  if (auto opener = existing.lock()) return opener;
  auto opener = std::make_shared<TimerOpener>();
  if (OwnCapabilities().admin_is_spare() && timers_need_admin()) TRY(opener->start_child());
  existing = opener;
  return opener;
}

Result<> TimerOpener::start_child() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket pair");
  }
  socket_.reset(ends[0]);
  const Fd theirs(ends[1]);
  const timeval patience{.tv_sec = 10};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const pid_t child = fork();
  if (child < 0) return fail_errno("cannot fork");
  if (child == 0) serve_timers(theirs.get());
  child_ = child;
  return {};
}

TimerOpener::~TimerOpener() {
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

Result<> TimerOpener::shed_admin() {
  OwnCapabilities capabilities;
  if (!capabilities.admin_is_spare() || capabilities.keep_only(~admin_capability)) return {};
  return fail_errno("cannot give up CAP_SYS_ADMIN");
}

Fd TimerOpener::open(int cpu, int64_t period_ns) {
  const TimerRequest request{cpu, period_ns};
  if (child_ == 0) return open_cpu_clock(request);
  if (send(socket_.get(), &request, sizeof request, MSG_NOSIGNAL) < 0) return {};
  TimerReply reply;
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket_.get(), &reply.message, MSG_CMSG_CLOEXEC));
  if (size != sizeof reply.code) {
    // A late reply would be taken for the next CPU's.
    shutdown(socket_.get(), SHUT_RDWR);
    errno = EPIPE;
    return {};
  }
  int number = -1;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&reply.message)) {
    memcpy(&number, CMSG_DATA(header), sizeof number);
  }
  errno = reply.code != 0 ? reply.code : EMFILE;
  return Fd(number);
}

}  // namespace wick::sampler
