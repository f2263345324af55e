#include "serve/peer.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "base/fd.hpp"

namespace wick::serve {
namespace {

// Returns the end's family, or 0.
uint8_t read_end(int (*name_of)(int, sockaddr*, socklen_t*), int socket, __be32* address,
                 __be16& port) {
  sockaddr_in6 six{};
  socklen_t size = sizeof six;
  if (name_of(socket, reinterpret_cast<sockaddr*>(&six), &size) != 0) return 0;
  sockaddr_in four{};
  std::memcpy(&four, &six, sizeof four);
  port = six.sin6_port;
  if (six.sin6_family == AF_INET) *address = four.sin_addr.s_addr;
  if (six.sin6_family == AF_INET6) std::memcpy(address, &six.sin6_addr, sizeof six.sin6_addr);
  return static_cast<uint8_t>(six.sin6_family);
}

}  // namespace

bool has_hung_up(int socket) {
  pollfd watched{socket, POLLRDHUP, 0};
  return poll(&watched, 1, 0) > 0;
}

// Asks the kernel for the socket whose two ends are this one's, the other way round.
std::optional<uid_t> local_peer_of(int socket) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } request{{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST}, {.sdiag_protocol = IPPROTO_TCP}};
  inet_diag_sockid& id = request.body.id;
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  request.body.sdiag_family = read_end(getpeername, socket, id.idiag_src, id.idiag_sport);
  read_end(getsockname, socket, id.idiag_dst, id.idiag_dport);

  struct {
    nlmsghdr header;
    inet_diag_msg body;
  } reply{};
  const Fd kernel(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  if (send(kernel.get(), &request, sizeof request, 0) != sizeof request ||
      recv(kernel.get(), &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply) {
    return std::nullopt;
  }
  // A socket that has been closed reads as root's, and one that listens may be anyone's.
  const bool is_held = reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                       reply.body.idiag_state == TCP_ESTABLISHED && reply.body.idiag_inode != 0;
  return is_held ? std::optional(reply.body.idiag_uid) : std::nullopt;
}

}  // namespace wick::serve
