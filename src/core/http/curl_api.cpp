#include "http/curl_api.hpp"

#include <dlfcn.h>

namespace wick::http {
namespace {

template <typename Function>
Result<> bind_function(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr) return fail(ErrorKind::Failed, "libcurl is too old: it lacks {}", name);
  return {};
}

Result<CurlApi> open_library() {
  void* library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return fail(ErrorKind::Failed, "a server needs libcurl; install libcurl4 ({})", dlerror());
  }
  CurlApi api;
#define WICK_CURL_BIND(name) TRY(bind_function(library, "curl_" #name, api.name));
  WICK_CURL_FUNCTIONS(WICK_CURL_BIND)
#undef WICK_CURL_BIND
  if (const CURLcode code = api.global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    return fail(ErrorKind::Failed, "cannot start libcurl: {}", api.easy_strerror(code));
  }
  return api;
}

}  // namespace

Result<const CurlApi*> load_curl() {
  static const Result<CurlApi> api = open_library();
  if (!api) return Failure(api.error());
  return &*api;
}

}  // namespace wick::http
