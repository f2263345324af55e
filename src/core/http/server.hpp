// HTTP/1.1 with a thread for each connection. A request's line and headers are at most 32 KiB, its
// body is never read, and a connection that is silent for 15 s is closed.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct ServerRequest {
  std::string method;
  std::string path;
  Pairs parameters;  // decoded, and in order
  std::string host;
  std::string authorization;
  bool has_body = false;
  int socket = -1;  // open until the handler returns
};

struct ServerResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  Pairs headers;
};

class Server {
 public:
  using Handler = std::function<ServerResponse(const ServerRequest&)>;

  // `handler` is called from many threads. A connection past the limit is closed at once.
  [[nodiscard]] static Result<Server> start(Fd listener, unsigned max_connections, Handler handler);
  Server(Server&&) noexcept;
  ~Server();  // waits for the handlers that are running

 private:
  struct Daemon;
  explicit Server(std::unique_ptr<Daemon> daemon);

  std::unique_ptr<Daemon> daemon_;
};

}  // namespace wick::http
