#include "http/curl_api.hpp"

namespace wick::http {
namespace {

Result<CurlApi> start_library() {
  const CurlApi api = TRY(bind_curl());
  if (const CURLcode code = api.global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    return fail(ErrorKind::Failed, "cannot start libcurl: {}", api.easy_strerror(code));
  }
  return api;
}

}  // namespace

Result<const CurlApi*> load_curl() {
  static const Result<CurlApi> api = start_library();
  if (!api) return Failure(api.error());
  return &*api;
}

}  // namespace wick::http
