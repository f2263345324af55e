#include "http/server.hpp"

#include <fcntl.h>

#include "base/log.hpp"
#include "http/microhttpd_api.hpp"

namespace wick::http {
namespace {

constexpr size_t connection_memory_bytes = 32 << 10;
constexpr unsigned idle_seconds = 15;

MHD_Result add_parameter(void* pairs, MHD_ValueKind /*kind*/, const char* key, size_t key_size,
                         const char* value, size_t value_size) {
  if (key_size == 0) return MHD_YES;
  static_cast<Pairs*>(pairs)->emplace_back(std::string(key, key_size),
                                           value == nullptr ? "" : std::string(value, value_size));
  return MHD_YES;
}

}  // namespace

struct Server::Daemon {
  MicrohttpdApi mhd;
  Handler handler;
  MHD_Daemon* running = nullptr;

  std::string header(MHD_Connection* connection, const char* name) const {
    const char* value = mhd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value == nullptr ? "" : value;
  }

  MHD_Result send(MHD_Connection* connection, ServerResponse answer) const {
    MHD_Response* response = mhd.create_response_from_buffer(answer.body.size(), answer.body.data(),
                                                             MHD_RESPMEM_MUST_COPY);
    if (response == nullptr) return MHD_NO;
    answer.headers.emplace_back("Content-Type", answer.content_type);
    for (const auto& [name, value] : answer.headers) {
      mhd.add_response_header(response, name.c_str(), value.c_str());
    }
    const MHD_Result queued = mhd.queue_response(connection, answer.status, response);
    mhd.destroy_response(response);
    return queued;
  }

  static MHD_Result on_request(void* context, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               size_t* /*body_size*/, void** state) try {
    const auto& self = *static_cast<const Daemon*>(context);
    const std::string length = self.header(connection, "Content-Length");
    const bool has_body =
        (!length.empty() && length != "0") || !self.header(connection, "Transfer-Encoding").empty();
    // An answer to the first call closes the connection, which suits only a body left unread.
    if (std::exchange(*state, context) == nullptr && !has_body) return MHD_YES;
    ServerRequest request{method,
                          path,
                          {},
                          self.header(connection, "Host"),
                          self.header(connection, "Authorization"),
                          has_body};
    request.socket =
        self.mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    self.mhd.get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_parameter,
                                     &request.parameters);
    return self.send(connection, self.handler(request));
  } catch (const std::exception& error) {
    log::error("a request failed: {}", error.what());
    return MHD_NO;
  }
};

Server::Server(std::unique_ptr<Daemon> daemon) : daemon_(std::move(daemon)) {}
Server::Server(Server&&) noexcept = default;

Server::~Server() {
  if (daemon_) daemon_->mhd.stop_daemon(daemon_->running);
}

Result<Server> Server::start(Fd listener, unsigned max_connections, Handler handler) {
  auto daemon = std::make_unique<Daemon>();
  daemon->mhd = TRY(bind_microhttpd());
  daemon->handler = std::move(handler);
  constexpr unsigned flags =
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  // The library closes the descriptor that it is given.
  const int given = fcntl(listener.get(), F_DUPFD_CLOEXEC, 0);
  if (given < 0) return fail_errno("cannot start the HTTP server");
  daemon->running = daemon->mhd.start_daemon(
      flags, 0, nullptr, nullptr, &Daemon::on_request, daemon.get(), MHD_OPTION_LISTEN_SOCKET,
      given, MHD_OPTION_CONNECTION_LIMIT, max_connections, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
      connection_memory_bytes, MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds, MHD_OPTION_END);
  if (daemon->running == nullptr) return fail(ErrorKind::Failed, "cannot start the HTTP server");
  return Server(std::move(daemon));
}

}  // namespace wick::http
