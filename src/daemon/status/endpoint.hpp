// /metrics, /healthz and /livez over HTTP, on threads of their own. At most 16 connections.
#pragma once

#include "serve/http_server.hpp"
#include "status/monitor.hpp"

namespace wick::status {

// `monitor` must outlive the result.
[[nodiscard]] Result<serve::HttpServer> start_endpoint(Fd listener, const Monitor& monitor);

}  // namespace wick::status
