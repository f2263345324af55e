// A listening TCP socket, from the text of --listen.
#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::http {

class Address {
 public:
  // "127.0.0.1:4041", "[::1]:4041", "localhost:4041", or ":4041" for every interface.
  [[nodiscard]] static Result<Address> parse(std::string_view text);

  bool is_loopback() const;

  // Port 0 becomes the one that the kernel chose.
  [[nodiscard]] Result<Fd> listen();

  std::string text() const;

 private:
  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

// Of "HOST" or "HOST:PORT", in lower case and without the brackets of IPv6.
std::string host_of(std::string_view authority);

bool is_ip_address(const std::string& host);

}  // namespace wick::http
