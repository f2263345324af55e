// /metrics, /healthz and /livez over HTTP, on threads of their own. At most 16 connections.
#pragma once

#include "http/server.hpp"
#include "status/monitor.hpp"

namespace wick::status {

// `monitor` must outlive the result.
[[nodiscard]] Result<http::Server> start_endpoint(Fd listener, const Monitor& monitor);

}  // namespace wick::status
