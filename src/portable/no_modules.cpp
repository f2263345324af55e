// Keeps the host's shared libraries out. They are built for another C library than the one that is
// linked in, and would crash it.
#include <nss.h>

#include <initializer_list>

// The linker's --wrap sends every way of loading one here: glibc's own, for name services and
// character sets, and OpenSSL's, for providers.
void* refuse_for_libc(const char* file, int mode) asm("__wrap___libc_dlopen_mode");
void* refuse_for_others(const char* file, int mode) asm("__wrap_dlopen");

void* refuse_for_libc(const char* /*file*/, int /*mode*/) {
  return nullptr;
}

void* refuse_for_others(const char* /*file*/, int /*mode*/) {
  return nullptr;
}

namespace {

// These two services are part of glibc. The host's nsswitch.conf may list neither, as where only
// systemd-resolved answers.
[[gnu::constructor]] void use_built_in_name_services() {
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "initgroups"}) {
    __nss_configure_lookup(database, "files");
  }
}

}  // namespace
