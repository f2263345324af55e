// Preloaded, it shows a process another kernel release and another wall clock, and leaves the
// machine's own alone. FAKE_RELEASE is the release. FAKE_CLOCK is a file that holds the seconds to
// add, as eight bytes, and may change at any time.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t* step;

__attribute__((constructor)) static void map_clock(void) {
  const char* path = getenv("FAKE_CLOCK");
  if (path == NULL) return;
  const int fd = open(path, O_RDONLY);
  step = mmap(NULL, sizeof *step, PROT_READ, MAP_SHARED, fd, 0);
  close(fd);
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME && step != NULL) time->tv_sec += *step;
  return result;
}

int uname(struct utsname* host) {
  const int result = (int)syscall(SYS_uname, host);
  const char* release = getenv("FAKE_RELEASE");
  if (release != NULL) {
    snprintf(host->release, sizeof host->release, "%s", release);
    host->version[0] = '\0';
  }
  return result;
}
