#include "http/listener.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <cctype>
#include <cstring>

#include "base/text.hpp"

namespace wick::http {

std::string host_of(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  if (colon != authority.npos &&
      authority.find_first_not_of("0123456789", colon + 1) == authority.npos) {
    authority = authority.substr(0, colon);
  }
  if (authority.starts_with('[') && authority.ends_with(']')) {
    authority = authority.substr(1, authority.size() - 2);
  }
  std::string host;
  for (const uint8_t byte : authority) host += static_cast<char>(std::tolower(byte));
  return host;
}

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

Result<Address> Address::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string port(colon == text.npos ? "" : text.substr(colon + 1));
  std::string host = host_of(text);
  if (host == "localhost") host = "127.0.0.1";
  if (host.empty()) host = "0.0.0.0";
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (!parse_integer<uint16_t>(port) ||
      getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) {
    return fail(ErrorKind::Invalid,
                "--listen: \"{}\" is not an address such as 127.0.0.1:4041 or [::1]:4041", text);
  }
  Address address;
  address.size_ = found->ai_addrlen;
  std::memcpy(&address.storage_, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return address;
}

bool Address::is_loopback() const {
  const std::string host = host_of(text());
  return host.starts_with("127.") || host == "::1";
}

Result<Fd> Address::listen() {
  Fd fd(socket(storage_.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  auto* address = reinterpret_cast<sockaddr*>(&storage_);
  const std::string wanted = text();
  const int on = 1;
  if (!fd || setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(fd.get(), address, size_) != 0 || ::listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), address, &size_) != 0) {
    return fail_errno("cannot listen on {}", wanted);
  }
  return fd;
}

std::string Address::text() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getnameinfo(reinterpret_cast<const sockaddr*>(&storage_), size_, host.data(), host.size(),
              port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  if (storage_.ss_family == AF_INET6) return fmt::format("[{}]:{}", host.data(), port.data());
  return fmt::format("{}:{}", host.data(), port.data());
}

}  // namespace wick::http
