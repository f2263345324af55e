#include "symbolize/sandbox.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace wick::symbolize {
namespace {

constexpr uid_t nobody = 65534;
constexpr rlim_t max_file_bytes = 1 << 30;
constexpr rlim_t max_stack_bytes = 8 << 20;

#if defined(__x86_64__)
constexpr uint32_t own_architecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t own_architecture = AUDIT_ARCH_AARCH64;
#endif

// A sanitizer reserves terabytes and makes system calls of its own.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool sanitized = true;
#elif defined(__has_feature)
constexpr bool sanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool sanitized = false;
#endif

constexpr std::array allowed_calls = {
    SYS_pread64,      SYS_read,     SYS_write,         SYS_recvmsg,    SYS_sendmsg,
    SYS_ppoll,        SYS_close,    SYS_fstat,         SYS_newfstatat, SYS_mmap,
    SYS_munmap,       SYS_mremap,   SYS_mprotect,      SYS_madvise,    SYS_brk,
    SYS_memfd_create, SYS_futex,    SYS_clock_gettime, SYS_setitimer,  SYS_restart_syscall,
    SYS_exit_group,   SYS_pwrite64, SYS_ftruncate,
#ifdef SYS_poll
    SYS_poll,
#endif
};

void lower_limit(int resource, rlim_t value) {
  const rlimit limit{value, value};
  // This fails only if the limit is lower already.
  setrlimit(resource, &limit);
}

void filter_system_calls() {
  const sock_filter refuse = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0),
                                   refuse,
                                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t call : allowed_calls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  code.push_back(refuse);
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  // On a kernel without seccomp, the other barriers remain.
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

}  // namespace

bool leave_parent(int socket) {
  setsid();
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2}) {
    signal(number, SIG_IGN);
  }
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);

  // Only the strings that came with the process: putenv may have been given read-only ones.
  const auto* stack = static_cast<const char*>(__builtin_frame_address(0));
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (*entry > stack) explicit_bzero(*entry, strlen(*entry));
  }
  environ = nullptr;

  if (dup2(socket, kept_descriptor) < 0) return false;
  closefrom(kept_descriptor + 1);
  // A library's complaint must not land in a file that was given descriptor 2.
  const int sink = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (int standard = 0; standard < kept_descriptor; ++standard) {
    if (sink < 0 || dup2(sink, standard) < 0) close(standard);
  }
  if (sink > kept_descriptor) close(sink);
  return chdir("/") == 0;
}

bool drop_privileges() {
  // These need CAP_SETPCAP, CAP_SETGID and CAP_SETUID, which the agent may not have.
  for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; ++capability) {
  }
  setgroups(0, nullptr);
  [[maybe_unused]] const int group_changed = setresgid(nobody, nobody, nobody);
  [[maybe_unused]] const int user_changed = setresuid(nobody, nobody, nobody);

  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> nothing{};
  lower_limit(RLIMIT_CORE, 0);
  // Not dumpable, so that other processes of the same user cannot trace it.
  return syscall(SYS_capset, &header, nothing.data()) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0;
}

void confine(uint64_t data_bytes) {
  if (sanitized) return;
  lower_limit(RLIMIT_DATA, data_bytes);
  lower_limit(RLIMIT_FSIZE, max_file_bytes);
  lower_limit(RLIMIT_STACK, max_stack_bytes);
  filter_system_calls();
}

}  // namespace wick::symbolize
