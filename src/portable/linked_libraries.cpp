// Takes the place of http/shared_libraries.cpp.
#include "http/curl_api.hpp"
#include "http/microhttpd_api.hpp"

namespace wick::http {

Result<CurlApi> bind_curl() {
#define WICK_CURL_ADDRESS(name) &::curl_##name,
  return CurlApi{WICK_CURL_FUNCTIONS(WICK_CURL_ADDRESS)};
#undef WICK_CURL_ADDRESS
}

Result<MicrohttpdApi> bind_microhttpd() {
#define WICK_MHD_ADDRESS(name) &::MHD_##name,
  return MicrohttpdApi{WICK_MHD_FUNCTIONS(WICK_MHD_ADDRESS)};
#undef WICK_MHD_ADDRESS
}

}  // namespace wick::http
