// unraisable PROGRAM [ARGUMENT...] runs a program that cannot raise its resource limits.
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int argc, char** argv) {
  if (argc > 1 && prctl(PR_CAPBSET_DROP, CAP_SYS_RESOURCE) == 0) execv(argv[1], argv + 1);
  return 127;
}
