// The other end of a TCP connection. Any thread.
#pragma once

#include <sys/types.h>

#include <optional>

namespace wick::serve {

bool has_hung_up(int socket);

// Its user. Nothing for another host, for a peer that has closed its end, or if the kernel does not
// tell.
std::optional<uid_t> local_peer_of(int socket);

}  // namespace wick::serve
