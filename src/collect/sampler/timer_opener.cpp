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

// For a uprobe, the file comes with it.
struct EventRequest {
  int64_t cpu = 0;
  int64_t period_ns = 0;
  int64_t pid = 0;  // 0: a timer
  uint64_t offset = 0;
};

// A value and at most one descriptor. The reply to a request is an errno value, or 0 and the event.
template <typename T>
class Parcel {
 public:
  explicit Parcel(T& value) : data_{&value, sizeof value} {}
  Parcel(const Parcel&) = delete;

  bool send(int socket, int fd) {
    if (fd >= 0) {
      cmsghdr* header = CMSG_FIRSTHDR(&message_);
      header->cmsg_len = CMSG_LEN(sizeof fd);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      memcpy(CMSG_DATA(header), &fd, sizeof fd);
    } else {
      message_.msg_controllen = 0;
    }
    return sendmsg(socket, &message_, MSG_NOSIGNAL) >= 0;
  }

  bool receive(int socket, Fd& fd) {
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message_, MSG_CMSG_CLOEXEC)) != sizeof(T)) return false;
    int number = -1;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message_)) {
      memcpy(&number, CMSG_DATA(header), sizeof number);
    }
    fd.reset(number);
    return true;
  }

 private:
  iovec data_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{.msg_iov = &data_,
                  .msg_iovlen = 1,
                  .msg_control = control_.data(),
                  .msg_controllen = control_.size()};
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

Fd open_cpu_clock(const EventRequest& request) {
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

Fd open_process_uprobe(const EventRequest& request, int file) {
  const auto text = read_file("/sys/bus/event_source/devices/uprobe/type", 64);
  const auto type = parse_integer<uint32_t>(trim(text.value_or("")));
  // A pid of -1 would mean every process.
  if (!type || request.pid <= 0 || request.pid > INT32_MAX) {
    errno = EOPNOTSUPP;
    return {};
  }
  const std::string path = fmt::format("/proc/self/fd/{}", file);
  perf_event_attr probe{};
  probe.type = *type;
  probe.size = sizeof probe;
  probe.uprobe_path = reinterpret_cast<uint64_t>(path.c_str());
  probe.probe_offset = request.offset;
  return Fd(static_cast<int>(syscall(SYS_perf_event_open, &probe, static_cast<int>(request.pid), -1,
                                     -1, PERF_FLAG_FD_CLOEXEC)));
}

Fd ask_child(int socket, EventRequest request, int file) {
  if (!Parcel(request).send(socket, file)) return {};
  int code = 0;
  Fd event;
  if (!Parcel(code).receive(socket, event)) {
    // A late reply would be taken for the next request's.
    shutdown(socket, SHUT_RDWR);
    code = EPIPE;
  }
  errno = code != 0 ? code : EMFILE;
  return event;
}

// Ends when the agent closes its end, however that happens.
[[noreturn]] void serve_timers(int socket, bool with_uprobes) {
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
  while (true) {
    EventRequest request;
    Fd file;
    if (!Parcel(request).receive(STDIN_FILENO, file)) _exit(0);
    Fd event;
    errno = EPERM;
    if (request.pid == 0) event = open_cpu_clock(request);
    if (request.pid != 0 && with_uprobes) event = open_process_uprobe(request, file.get());
    int code = event ? 0 : errno;
    Parcel(code).send(STDIN_FILENO, event.get());
  }
}

}  // namespace

Result<std::shared_ptr<TimerOpener>> TimerOpener::share(bool with_uprobes) {
  static std::weak_ptr<TimerOpener> existing;
  if (auto opener = existing.lock()) return opener;
  auto opener = std::make_shared<TimerOpener>();
  opener->with_uprobes_ = with_uprobes;
  if (OwnCapabilities().admin_is_spare() && (with_uprobes || timers_need_admin())) {
    TRY(opener->start_child());
  }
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
  if (child == 0) serve_timers(theirs.get(), with_uprobes_);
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
  const EventRequest request{.cpu = cpu, .period_ns = period_ns};
  return child_ == 0 ? open_cpu_clock(request) : ask_child(socket_.get(), request, -1);
}

Fd TimerOpener::open_uprobe(uint32_t pid, int file, uint64_t offset) {
  const EventRequest request{.pid = pid, .offset = offset};
  return child_ == 0 ? open_process_uprobe(request, file) : ask_child(socket_.get(), request, file);
}

bool TimerOpener::may_open_uprobes() const {
  if (child_ != 0) return with_uprobes_;
  const OwnCapabilities capabilities;
  return capabilities.has(CAP_SYS_ADMIN) && !capabilities.admin_is_spare();
}

}  // namespace wick::sampler
