#include "http/microhttpd_api.hpp"

#include "http/shared_library.hpp"

namespace wick::http {

Result<MicrohttpdApi> load_microhttpd() {
  const auto library = TRY(SharedLibrary::load(
      "libmicrohttpd.so.12", "serving needs libmicrohttpd; install libmicrohttpd12"));
  MicrohttpdApi api;
#define WICK_MHD_BIND(name) TRY(library.bind("MHD_" #name, api.name));
  WICK_MHD_FUNCTIONS(WICK_MHD_BIND)
#undef WICK_MHD_BIND
  return api;
}

}  // namespace wick::http
