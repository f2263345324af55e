#include "serve/microhttpd_api.hpp"

#include <dlfcn.h>

namespace wick::serve {

Result<MicrohttpdApi> load_microhttpd() {
  void* library = dlopen("libmicrohttpd.so.12", RTLD_NOW | RTLD_LOCAL);
  MicrohttpdApi api;
  bool whole = library != nullptr;
#define WICK_MHD_BIND(name)                                                        \
  whole = whole && (api.name = reinterpret_cast<decltype(api.name)>(dlsym(library, \
                                                                          "MHD"    \
                                                                          "_" #name)));
  WICK_MHD_FUNCTIONS(WICK_MHD_BIND)
#undef WICK_MHD_BIND
  if (whole) return api;
  return fail(ErrorKind::Failed, "serving needs libmicrohttpd; install libmicrohttpd12 ({})",
              dlerror());
}

}  // namespace wick::serve
