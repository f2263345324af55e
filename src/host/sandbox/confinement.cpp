#include "sandbox/confinement.hpp"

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

namespace wick::sandbox {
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

constexpr std::array opening_calls = {SYS_openat,   SYS_statx,      SYS_readlinkat,
                                      SYS_getxattr, SYS_getdents64, SYS_fcntl};

using CapabilitySets = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

void lower_limit(int resource, rlim_t value) {
  const rlimit limit{value, value};
  // This fails only if the limit is lower already.
  setrlimit(resource, &limit);
}

void filter_system_calls(Role role) {
  std::vector<uint32_t> calls(allowed_calls.begin(), allowed_calls.end());
  if (role == Role::Opener) calls.insert(calls.end(), opening_calls.begin(), opening_calls.end());
  const sock_filter refuse = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, own_architecture, 1, 0),
                                   refuse,
                                   BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t call : calls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  code.push_back(refuse);
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  // On a kernel without seccomp, the other barriers remain.
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

// This needs CAP_SETPCAP, which the agent may not have.
void empty_bounding_set() {
  for (int capability = 0; prctl(PR_CAPBSET_DROP, capability) == 0; ++capability) {
  }
}

bool keep_capabilities(uint32_t mask) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  CapabilitySets kept{{{.effective = mask, .permitted = mask}}};
  lower_limit(RLIMIT_CORE, 0);
  // Not dumpable, so that other processes of the same user cannot trace it.
  return syscall(SYS_capset, &header, kept.data()) == 0 &&
         prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0;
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
  empty_bounding_set();
  // These need CAP_SETGID and CAP_SETUID, likewise.
  setgroups(0, nullptr);
  [[maybe_unused]] const int group_changed = setresgid(nobody, nobody, nobody);
  [[maybe_unused]] const int user_changed = setresuid(nobody, nobody, nobody);
  return keep_capabilities(0);
}

bool keep_only_reading() {
  empty_bounding_set();
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  CapabilitySets held{};
  syscall(SYS_capget, &header, held.data());
  const uint32_t reading = held[0].effective & CAP_TO_MASK(CAP_DAC_READ_SEARCH);
  // Container runtimes grant only the wider one by default.
  return keep_capabilities(reading != 0 ? reading
                                        : held[0].effective & CAP_TO_MASK(CAP_DAC_OVERRIDE));
}

void confine(Role role, uint64_t data_bytes) {
  if (sanitized) return;
  lower_limit(RLIMIT_DATA, data_bytes);
  lower_limit(RLIMIT_FSIZE, max_file_bytes);
  lower_limit(RLIMIT_STACK, max_stack_bytes);
  filter_system_calls(role);
}

}  // namespace wick::sandbox
