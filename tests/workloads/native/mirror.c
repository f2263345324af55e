// A FUSE file system that shows the folder argv[1], read-only, at argv[2]. While the file argv[3]
// exists it takes requests and answers none, which is the hang that no signal ends. So that a
// failed test leaves nothing stuck, a request waits 5 minutes at most.
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse3/fuse.h>
#include <unistd.h>

static int source;
static const char* gate;

static const char* pass_gate(const char* path) {
  for (int ticks = 0; access(gate, F_OK) == 0; ++ticks) {
    if (ticks == 6000) unlink(gate);
    usleep(50000);
  }
  return path && path[1] ? path + 1 : ".";
}

static int mirror_getattr(const char* path, struct stat* status, struct fuse_file_info* file) {
  return fstatat(source, pass_gate(path), status, 0) == 0 ? 0 : -errno;
}

static int mirror_open(const char* path, struct fuse_file_info* file) {
  const int fd = openat(source, pass_gate(path), O_RDONLY);
  file->fh = fd;
  file->keep_cache = 1;
  return fd >= 0 ? 0 : -errno;
}

static int mirror_read(const char* path, char* into, size_t size, off_t at,
                       struct fuse_file_info* file) {
  pass_gate(path);
  return pread(file->fh, into, size, at);
}

static int mirror_flush(const char* path, struct fuse_file_info* file) {
  pass_gate(path);
  return 0;
}

static int mirror_release(const char* path, struct fuse_file_info* file) {
  return close(file->fh);
}

int main(int argc, char** argv) {
  source = open(argv[1], O_PATH);
  gate = argv[3];
  char* arguments[] = {argv[0], "-f", "-oro,allow_other,attr_timeout=0,entry_timeout=0", argv[2]};
  const struct fuse_operations operations = {.getattr = mirror_getattr,
                                             .open = mirror_open,
                                             .read = mirror_read,
                                             .flush = mirror_flush,
                                             .release = mirror_release};
  return fuse_main(4, arguments, &operations, NULL);
}
