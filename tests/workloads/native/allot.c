// allot MILLISECONDS PROGRAM [ARGUMENT...] runs a program for that much CPU time, at the lowest
// priority. On a guest's one slow CPU, Wick then keeps up as it does on a real host.
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const pid_t child = fork();
  if (child == 0) {
    setpriority(PRIO_PROCESS, 0, 19);
    execv(argv[2], argv + 2);
    _exit(127);
  }
  clockid_t clock;
  if (child < 0 || clock_getcpuclockid(child, &clock) != 0) return 1;
  for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < atol(argv[1]);) {
    usleep(20000);
    if (waitpid(child, NULL, WNOHANG) != 0 || clock_gettime(clock, &used) != 0) return 1;
  }
  kill(child, SIGKILL);
  return waitpid(child, NULL, 0) != child;
}
