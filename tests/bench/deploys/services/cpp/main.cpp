#include <arpa/inet.h>
#include <microhttpd.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "shop.hpp"

namespace shop {

static std::string route(const Store& store, MHD_Connection* connection, std::string_view path,
                         const std::string& body) {
  const auto argument = [&](const char* key) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, key);
  };
  if (path == "/search") return serve_search(store, argument("q"));
  if (path == "/report") return serve_report(store, std::atoi(argument("days")));
  return serve_checkout(store, body);
}

static MHD_Result on_request(void* store, MHD_Connection* connection, const char* path, const char*,
                             const char*, const char* upload, size_t* size, void** state) {
  if (*state == nullptr) {
    *state = new std::string;
    return MHD_YES;
  }
  if (*size != 0) {
    static_cast<std::string*>(*state)->append(upload, *size);
    *size = 0;
    return MHD_YES;
  }
  const std::unique_ptr<std::string> body(static_cast<std::string*>(*state));
  std::string text = route(*static_cast<Store*>(store), connection, path, *body);
  auto* reply = MHD_create_response_from_buffer(text.size(), text.data(), MHD_RESPMEM_MUST_COPY);
  const MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, reply);
  MHD_destroy_response(reply);
  return result;
}

}  // namespace shop

int main() {
  shop::Store store = shop::load_store(std::getenv("SHOP_DATA"));
  sockaddr_in address{AF_INET, htons(std::atoi(std::getenv("PORT"))), {htonl(INADDR_LOOPBACK)}, {}};
  if (!MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, nullptr, nullptr, shop::on_request,
                        &store, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_THREAD_POOL_SIZE, 3U,
                        MHD_OPTION_END)) {
    return 1;
  }
  pause();
}
