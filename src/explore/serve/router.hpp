// Authenticates each request, limits how many run at once, and passes it to its route. Any thread.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "base/abandoned.hpp"
#include "http/server.hpp"
#include "query/error_code.hpp"

namespace wick::serve {

using Projects = std::set<std::string>;

struct Client {
  std::string token;
  std::optional<Projects> projects;  // absent: all
};

struct RouterOptions {
  std::vector<Client> clients;                // if there are none, no token is asked for
  std::function<bool(uid_t)> needs_no_token;  // if set, asked of a caller on this host
  std::set<std::string> hosts;  // allowed besides localhost and IP addresses, in lower case
  bool any_host = false;
  size_t max_queries = 8;  // others wait for up to 5 s
};

// `projects` is null for a caller who may read all.
using Route = std::function<Result<http::ServerResponse>(
    const http::Pairs& parameters, const Projects* projects, const Abandoned&)>;
using Routes = std::map<std::string, Route>;  // by path

class Router {
 public:
  // Adds the page, /healthz and /api/v1/openapi.json, which need no token and never wait.
  Router(RouterOptions options, Routes routes)
      : options_(std::move(options)), routes_(std::move(routes)) {}

  http::ServerResponse answer(const http::ServerRequest& request);

  // Turns away the requests that wait and all later ones, gives the others a moment to end,
  // and then abandons them.
  void close();

 private:
  Result<http::ServerResponse> dispatch(const http::ServerRequest& request);
  Result<const Projects*> authenticate(const http::ServerRequest& request) const;
  Result<http::ServerResponse> in_turn(const Route& route, const http::ServerRequest& request,
                                       const Projects* projects);

  const RouterOptions options_;
  const Routes routes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t running_ = 0;
  bool closed_ = false;
  std::atomic<bool> stopped_ = false;
};

}  // namespace wick::serve
