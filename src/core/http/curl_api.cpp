#include "http/curl_api.hpp"

#include "http/shared_library.hpp"

namespace wick::http {
namespace {

Result<CurlApi> open_library() {
  const auto library =
      TRY(SharedLibrary::load("libcurl.so.4", "a server needs libcurl; install libcurl4"));
  CurlApi api;
#define WICK_CURL_BIND(name) TRY(library.bind("curl_" #name, api.name));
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
