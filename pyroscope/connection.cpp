#include "pyroscope/connection.hpp"

namespace wick::pyroscope {

Result<Connection> Connection::open(ServerOptions options, Abandoned is_abandoned) {
  Connection connection;
  connection.options_ = TRY(validate(std::move(options)));
  const ServerOptions& valid = connection.options_;
  connection.client_ =
      TRY(http::Client::create({valid.ca_file, valid.cert_file, valid.key_file, valid.proxy,
                                valid.timeout, std::move(is_abandoned)}));
  return connection;
}

void Connection::send(std::span<const Call> calls,
                      const std::function<void(size_t, Reply)>& handle) {
  const auto credentials = Credentials::read(options_);
  if (!credentials) {
    for (size_t i = 0; i < calls.size(); ++i) {
      handle(i, {.verdict = Verdict::Misconfigured, .problem = credentials.error().message});
    }
    return;
  }
  std::vector<http::Request> requests;
  for (const Call& call : calls) {
    requests.push_back({.url = url() + call.path,
                        .headers = credentials->headers(),
                        .body = call.body,
                        .max_reply_bytes = call.max_reply_bytes,
                        .is_get = call.is_get,
                        .accepts_gzip = call.accepts_gzip,
                        .at_most_once = call.stores});
    if (!call.is_get) requests.back().headers.push_back("Content-Type: " + call.content_type);
  }
  client_->send(requests, [&](size_t i, Result<http::Response> response) {
    handle(i, judge(std::move(response), *credentials));
  });
}

Reply Connection::send(const Call& call) {
  Reply answer;
  send({&call, 1}, [&](size_t, Reply reply) { answer = std::move(reply); });
  return answer;
}

}  // namespace wick::pyroscope
