#include "sandbox/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace wick::sandbox {
namespace {

constexpr size_t max_message_bytes = 16 << 20;
constexpr size_t max_message_fds = 16;

struct alignas(cmsghdr) Rights {
  std::array<char, CMSG_SPACE(max_message_fds * sizeof(int))> bytes{};
};

Result<> wait_for(int socket, short event, SteadyTime deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_now()).count();
    if (left <= 0) return fail(ErrorKind::Unavailable, "it took too long");
    pollfd watched{socket, event, 0};
    const int ready = poll(&watched, 1, deadline == no_deadline ? -1 : static_cast<int>(left));
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return fail_errno("cannot wait");
  }
}

Result<> receive_exactly(int socket, std::span<char> into, std::vector<Fd>& fds,
                         SteadyTime deadline) {
  while (!into.empty()) {
    iovec data{into.data(), into.size()};
    Rights rights;
    msghdr header{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights};
    const ssize_t size = recvmsg(socket, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) {
      TRY(wait_for(socket, POLLIN, deadline));
      continue;
    }
    if (size <= 0) return fail(ErrorKind::Gone, "the process ended");
    if (const cmsghdr* part = CMSG_FIRSTHDR(&header); part && part->cmsg_type == SCM_RIGHTS) {
      std::vector<int> numbers((part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
      std::memcpy(numbers.data(), CMSG_DATA(part), numbers.size() * sizeof(int));
      for (const int number : numbers) fds.emplace_back(number);
    }
    if (fds.size() > max_message_fds) return fail(ErrorKind::Invalid, "too many descriptors");
    into = into.subspan(static_cast<size_t>(size));
  }
  return {};
}

}  // namespace

Result<std::pair<Fd, Fd>> make_channel() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket pair");
  }
  return std::pair(Fd(ends[0]), Fd(ends[1]));
}

Result<> send_message(int socket, std::string_view bytes, std::span<const int> fds,
                      SteadyTime deadline) {
  if (bytes.size() > max_message_bytes || fds.size() > max_message_fds) {
    return fail(ErrorKind::Invalid, "the message is too large");
  }
  const auto length = static_cast<uint32_t>(bytes.size());
  std::string framed(reinterpret_cast<const char*>(&length), sizeof length);
  framed += bytes;
  for (std::span<char> rest = framed; !rest.empty();) {
    iovec data{rest.data(), rest.size()};
    msghdr header{.msg_iov = &data, .msg_iovlen = 1};
    Rights rights;
    if (!fds.empty()) {
      header.msg_control = &rights;
      header.msg_controllen = CMSG_SPACE(fds.size_bytes());
      cmsghdr* part = CMSG_FIRSTHDR(&header);
      *part = {CMSG_LEN(fds.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(CMSG_DATA(part), fds.data(), fds.size_bytes());
    }
    const ssize_t size = sendmsg(socket, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) {
      TRY(wait_for(socket, POLLOUT, deadline));
      continue;
    }
    if (size < 0) return fail_errno("cannot send");
    fds = {};
    rest = rest.subspan(static_cast<size_t>(size));
  }
  return {};
}

Result<Message> receive_message(int socket, SteadyTime deadline) {
  Message message;
  uint32_t length = 0;
  TRY(receive_exactly(socket, {reinterpret_cast<char*>(&length), sizeof length}, message.fds,
                      deadline));
  if (length > max_message_bytes) return fail(ErrorKind::Invalid, "the message is too large");
  message.bytes.resize(length);
  TRY(receive_exactly(socket, message.bytes, message.fds, deadline));
  return message;
}

bool is_quiet(int socket) {
  pollfd watched{socket, POLLIN, 0};
  return socket >= 0 && poll(&watched, 1, 0) == 0;
}

bool has_hung_up(int socket) {
  pollfd watched{socket, POLLRDHUP, 0};
  return socket < 0 || poll(&watched, 1, 0) > 0;
}

}  // namespace wick::sandbox
