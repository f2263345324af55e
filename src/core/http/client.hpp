// HTTP and HTTPS requests on kept-alive connections, with no redirects. One thread, except
// cancel(). Each transfer is bounded in time and in the size of its reply.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/abandoned.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace wick::http {

// More requests at once would each need a new connection, and perhaps a TLS handshake.
inline constexpr long max_kept_connections = 64;

struct CurlApi;

// An empty string leaves the default: the host's authorities, and the proxy variables.
struct Transport {
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  std::string proxy;
  Duration timeout{};
  Abandoned is_abandoned;  // asked ten times a second while waiting; true is as cancel()
};

struct Request {
  std::string url;
  std::vector<std::string> headers;  // "Name: value", checked by the caller
  std::string_view body;
  size_t max_reply_bytes = 0;
  int download_to = -1;  // makes it a GET, whose reply is written here and may stall for a minute
  bool is_get = false;
  bool accepts_gzip = false;  // the limit is on the reply once it is unpacked
  // libcurl repeats a request whose kept connection dies, though the server may have acted on it.
  bool at_most_once = false;
};

struct Response {
  int status = 0;
  std::string content_type;
  std::string body;  // over the limit, an error's is cut and a success is an EMSGSIZE error
  Duration retry_after{};
};

class Client {
 public:
  using Handler = std::function<void(size_t request, Result<Response>)>;

  [[nodiscard]] static Result<std::unique_ptr<Client>> create(Transport transport);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Sends all at once, and calls `handle` for each as it ends. No answer is an Unavailable error,
  // whose code is ENOTCONN if the request never left.
  void send(std::span<const Request> requests, const Handler& handle);

  // Ends the transfers under way, and every later one, with a Gone error.
  void cancel();

 private:
  Client(const CurlApi& curl, Transport transport);

  const CurlApi& curl_;
  const Transport transport_;
  void* const multi_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace wick::http
