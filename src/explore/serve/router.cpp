#include "serve/router.hpp"

#include <strings.h>

#include "base/log.hpp"
#include "base/text.hpp"
#include "http/listener.hpp"
#include "render/json.hpp"
#include "serve/page.hpp"
#include "serve/peer.hpp"

namespace wick::serve {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view openapi_text =
#include "openapi.inc"
    ;

// Takes the same time wherever the two differ.
bool is_same_secret(std::string_view given, std::string_view known) {
  size_t difference = given.size() ^ known.size();
  for (size_t at = 0; at < given.size(); ++at) {
    difference |= static_cast<uint8_t>(given[at] ^ known[at % known.size()]);
  }
  return difference == 0;
}

http::ServerResponse error_response(const Error& error, int status) {
  http::ServerResponse response{status, render::json_error(error)};
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (response.status == 405) response.headers.emplace_back("Allow", "GET, HEAD");
  if (response.status == 503) response.headers.emplace_back("Retry-After", "5");
  return response;
}

http::ServerResponse invalid_with_status(int status, std::string message) {
  return error_response({ErrorKind::Invalid, std::move(message)}, status);
}

}  // namespace

http::ServerResponse Router::answer(const http::ServerRequest& request) {
  auto answered = dispatch(request);
  http::ServerResponse response =
      answered
          ? std::move(*answered)
          : error_response(answered.error(), query::error_code(answered.error().kind).http_status);
  log::debug("{} {} {}", request.method, cut_utf8(request.path, 200), response.status);
  const std::string policy(request.path == "/" ? page_policy() : "default-src 'none'");
  response.headers.insert(response.headers.end(),
                          {{"Cache-Control", "no-store"},
                           {"X-Content-Type-Options", "nosniff"},
                           {"Content-Security-Policy", policy + "; frame-ancestors 'none'"}});
  return response;
}

Result<http::ServerResponse> Router::dispatch(const http::ServerRequest& request) {
  // A web page can point its own name at this address, and then read whatever answers to it.
  const std::string host = http::host_of(request.host);
  if (!options_.any_host && host != "localhost" && !http::is_ip_address(host) &&
      !options_.hosts.contains(host)) {
    return fail(ErrorKind::Invalid, "the Host \"{}\" is not allowed; add it with --allow-host",
                host);
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return invalid_with_status(405, "only GET and HEAD are allowed");
  }
  if (request.has_body) return invalid_with_status(413, "a request may not have a body");
  if (request.path == "/") {
    return http::ServerResponse{200, std::string(page_html()), "text/html; charset=utf-8"};
  }
  if (request.path == "/healthz") return http::ServerResponse{200, "{\"status\":\"ok\"}\n"};
  if (request.path == "/api/v1/openapi.json")
    return http::ServerResponse{200, std::string(openapi_text)};
  const auto route = routes_.find(request.path);
  if (route == routes_.end()) {
    return invalid_with_status(404, "there is no such route; /api/v1/openapi.json lists them");
  }
  return in_turn(route->second, request, TRY(authenticate(request)));
}

Result<const Projects*> Router::authenticate(const http::ServerRequest& request) const {
  if (options_.clients.empty()) return nullptr;
  if (options_.needs_no_token) {
    const auto user = local_peer_of(request.socket);
    if (user && options_.needs_no_token(*user)) return nullptr;
  }
  const std::string_view authorization = request.authorization;
  constexpr std::string_view scheme = "Bearer ";
  if (authorization.size() <= scheme.size() ||
      strncasecmp(std::string(authorization).c_str(), "Bearer ", scheme.size()) != 0) {
    return fail(ErrorKind::Unauthorized,
                "a token is needed, as the header \"Authorization: Bearer TOKEN\"");
  }
  for (const Client& client : options_.clients) {
    if (is_same_secret(trim(authorization.substr(scheme.size())), client.token)) {
      return client.projects ? &*client.projects : nullptr;
    }
  }
  return fail(ErrorKind::Unauthorized, "the token is wrong");
}

Result<http::ServerResponse> Router::in_turn(const Route& route, const http::ServerRequest& request,
                                             const Projects* projects) {
  {
    std::unique_lock lock(mutex_);
    const bool free =
        changed_.wait_for(lock, 5s, [this] { return closed_ || running_ < options_.max_queries; });
    if (closed_) return fail(ErrorKind::Unavailable, "the server is stopping");
    if (!free) {
      return fail(ErrorKind::Unavailable,
                  "{} earlier queries are still waiting for their data; try again", running_);
    }
    ++running_;
  }
  Result<http::ServerResponse> response;
  try {
    response = route(request.parameters, projects,
                     [&] { return stopped_ || has_hung_up(request.socket); });
  } catch (const std::exception& error) {
    response = Failure(Error{ErrorKind::Failed, error.what()});
  }
  const std::lock_guard lock(mutex_);
  --running_;
  changed_.notify_all();
  return response;
}

void Router::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
  changed_.wait_for(lock, 1s, [this] { return running_ == 0; });
  stopped_ = true;
}

}  // namespace wick::serve
