// libmicrohttpd, loaded when a server starts: it brings GnuTLS, which the agent should not pay for.
// Any thread. For this module and src/portable only.
#pragma once

#include <microhttpd.h>

#include "base/result.hpp"

#define WICK_MHD_FUNCTIONS(X)    \
  X(add_response_header)         \
  X(create_response_from_buffer) \
  X(destroy_response)            \
  X(get_connection_info)         \
  X(get_connection_values_n)     \
  X(lookup_connection_value)     \
  X(queue_response)              \
  X(start_daemon)                \
  X(stop_daemon)

namespace wick::http {

struct MicrohttpdApi {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define WICK_MHD_MEMBER(name) decltype(&::MHD_##name) name = nullptr;
  WICK_MHD_FUNCTIONS(WICK_MHD_MEMBER)
#undef WICK_MHD_MEMBER
};

// Defined in shared_libraries.cpp, and for the static program in src/portable.
[[nodiscard]] Result<MicrohttpdApi> bind_microhttpd();

}  // namespace wick::http
