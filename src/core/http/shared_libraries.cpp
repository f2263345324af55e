// Loads each library only when it is needed, so that an agent without a server or metrics does not
// pay for its memory. None is ever unloaded.
#include <dlfcn.h>

#include "http/curl_api.hpp"
#include "http/microhttpd_api.hpp"

namespace wick::http {
namespace {

class SharedLibrary {
 public:
  // `need` says what it is for, and how to install it.
  [[nodiscard]] static Result<SharedLibrary> load(const char* file, std::string_view need) {
    void* handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) return fail(ErrorKind::Failed, "{} ({})", need, dlerror());
    return SharedLibrary(file, handle);
  }

  template <typename Function>
  [[nodiscard]] Result<> bind(const char* name, Function& function) const {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
    if (function != nullptr) return {};
    return fail(ErrorKind::Failed, "{} is too old: it lacks {}", file_, name);
  }

 private:
  SharedLibrary(const char* file, void* handle) : file_(file), handle_(handle) {}

  const char* file_;
  void* handle_;
};

}  // namespace

Result<CurlApi> bind_curl() {
  const auto library =
      TRY(SharedLibrary::load("libcurl.so.4", "a server needs libcurl; install libcurl4"));
  CurlApi api;
#define WICK_CURL_BIND(name) TRY(library.bind("curl_" #name, api.name));
  WICK_CURL_FUNCTIONS(WICK_CURL_BIND)
#undef WICK_CURL_BIND
  return api;
}

Result<MicrohttpdApi> bind_microhttpd() {
  const auto library = TRY(SharedLibrary::load(
      "libmicrohttpd.so.12", "serving needs libmicrohttpd; install libmicrohttpd12"));
  MicrohttpdApi api;
#define WICK_MHD_BIND(name) TRY(library.bind("MHD_" #name, api.name));
  WICK_MHD_FUNCTIONS(WICK_MHD_BIND)
#undef WICK_MHD_BIND
  return api;
}

}  // namespace wick::http
