#include "status/endpoint.hpp"

#include "base/text.hpp"
#include "status/metrics.hpp"

namespace wick::status {
namespace {

constexpr unsigned max_scrapers = 16;

http::ServerResponse plain_answer(int status, std::string body) {
  return {.status = status,
          .body = std::move(body),
          .content_type = "text/plain; version=0.0.4; charset=utf-8",
          .headers = {{"X-Content-Type-Options", "nosniff"}, {"Allow", "GET, HEAD"}}};
}

http::ServerResponse answer_scraper(const Monitor& monitor, const http::ServerRequest& request) {
  if (request.method != "GET" && request.method != "HEAD") return plain_answer(405, "use GET\n");
  if (request.path == "/metrics") return plain_answer(200, metrics_text(monitor.report()));
  if (request.path == "/livez") {
    return monitor.is_alive() ? plain_answer(200, "alive\n") : plain_answer(503, "stalled\n");
  }
  if (request.path != "/healthz") return plain_answer(404, "try /metrics, /healthz or /livez\n");
  const Assessment verdict = monitor.verdict();
  return plain_answer(verdict.state == State::Healthy ? 200 : 503,
                      fmt::format("{}: {}\n", name_of(verdict.state), printable(verdict.summary)));
}

}  // namespace

Result<http::Server> start_endpoint(Fd listener, const Monitor& monitor) {
  return http::Server::start(std::move(listener), max_scrapers,
                             std::bind_front(answer_scraper, std::cref(monitor)));
}

}  // namespace wick::status
