// libcurl, loaded on first use: with its TLS libraries it costs megabytes that a run without a
// server should not pay. Any thread. For this module and src/portable only.
#pragma once

#include <curl/curl.h>

#include "base/result.hpp"

#define WICK_CURL_FUNCTIONS(X) \
  X(easy_cleanup)              \
  X(easy_getinfo)              \
  X(easy_init)                 \
  X(easy_setopt)               \
  X(easy_strerror)             \
  X(free)                      \
  X(global_init)               \
  X(multi_add_handle)          \
  X(multi_cleanup)             \
  X(multi_info_read)           \
  X(multi_init)                \
  X(multi_perform)             \
  X(multi_poll)                \
  X(multi_remove_handle)       \
  X(multi_setopt)              \
  X(multi_wakeup)              \
  X(slist_append)              \
  X(slist_free_all)            \
  X(url)                       \
  X(url_cleanup)               \
  X(url_get)                   \
  X(url_set)                   \
  X(url_strerror)

namespace wick::http {

struct CurlApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define WICK_CURL_MEMBER(name) decltype(&::curl_##name) name = nullptr;
  WICK_CURL_FUNCTIONS(WICK_CURL_MEMBER)
#undef WICK_CURL_MEMBER
};

// Defined in shared_libraries.cpp, and for the static program in src/portable.
[[nodiscard]] Result<CurlApi> bind_curl();

// The library stays loaded until the process ends.
[[nodiscard]] Result<const CurlApi*> load_curl();

}  // namespace wick::http
