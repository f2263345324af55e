// How to reach a Pyroscope, for pushes and for queries. Plain data; an empty string is "not set".
#pragma once

#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace wick::pyroscope {

enum class Protocol {
  Push,    // gzipped pprof over the Connect API
  Ingest,  // folded stacks to /ingest
};

struct ServerOptions {
  std::string url;  // with any path prefix; credentials in it stand for user and password
  std::string tenant;

  // Basic or bearer. Files are read at each use, so a rotated secret needs no restart.
  std::string user;
  std::string password;
  std::string password_file;
  std::string token;
  std::string token_file;
  std::vector<std::string> headers;  // "Name: value"; the values are treated as secrets

  std::string ca_file;    // replaces the system's authorities
  std::string cert_file;  // a client certificate in PEM, which may hold its key
  std::string key_file;
  std::string proxy;  // unset: http_proxy, https_proxy and no_proxy apply

  Duration timeout = std::chrono::seconds(30);  // for one request
};

// The same options, with any credentials moved out of the URL. An error is Invalid and quotes no
// secret. Touches no network.
[[nodiscard]] Result<ServerOptions> validate(ServerOptions options);

}  // namespace wick::pyroscope
