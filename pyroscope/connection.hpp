// Calls to one Pyroscope, with its prefix, tenant and credentials. One thread, except cancel().
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "pyroscope/reply.hpp"
#include "pyroscope/server.hpp"

namespace wick::pyroscope {

struct Call {
  std::string path;  // with any query, already encoded
  std::string content_type;
  std::string body;
  size_t max_reply_bytes = 64 << 10;
  bool is_get = false;
  bool accepts_gzip = false;
  bool stores = false;  // so a second copy would count twice
};

class Connection {
 public:
  // Validates the options; the first call connects.
  [[nodiscard]] static Result<Connection> open(ServerOptions options, Abandoned is_abandoned = {});

  // Holds no secret.
  const std::string& url() const { return options_.url; }

  // Sends all at once, and calls `handle` for each as it ends.
  void send(std::span<const Call> calls, const std::function<void(size_t call, Reply)>& handle);
  Reply send(const Call& call);

  // For good: later calls are cancelled too.
  void cancel() { client_->cancel(); }

 private:
  ServerOptions options_;
  std::unique_ptr<http::Client> client_;
};

}  // namespace wick::pyroscope
