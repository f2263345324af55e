// Whole messages, with descriptors attached, over a Unix stream socket.
// Limits: 16 MiB and 16 descriptors per message.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "base/time.hpp"

namespace wick::sandbox {

constexpr SteadyTime no_deadline = SteadyTime::max();

struct Message {
  std::string bytes;
  std::vector<Fd> fds;
};

[[nodiscard]] Result<std::pair<Fd, Fd>> make_channel();

// For both, a passed deadline is an Unavailable error.
[[nodiscard]] Result<> send_message(int socket, std::string_view bytes, std::span<const int> fds,
                                    SteadyTime deadline);
[[nodiscard]] Result<Message> receive_message(int socket, SteadyTime deadline);

// Whether the other end is open and has sent nothing.
bool is_quiet(int socket);

// Whether the other end has closed.
bool has_hung_up(int socket);

}  // namespace wick::sandbox
