// What a child process gives up before it reads other people's files. Single-threaded callers only.
#pragma once

#include <cstdint>

namespace wick::sandbox {

// The one descriptor that leave_parent keeps.
constexpr int kept_descriptor = 3;

// Closes every descriptor but `socket`, which becomes kept_descriptor. Forgets the environment and
// signal handlers, leaves the terminal's session, and ignores the signals that ask a service to
// stop, because the agent still needs names for its last window.
[[nodiscard]] bool leave_parent(int socket);

// Drops every capability for good, and becomes the user nobody where that is allowed.
[[nodiscard]] bool drop_privileges();

// Keeps the user, which network file systems go by, and the one capability that opens any file.
[[nodiscard]] bool keep_only_reading();

enum class Role : uint8_t { Opener, Parser };

// Allows that much data, and only the system calls that work on memory and open descriptors. An
// opener may also find and open files.
void confine(Role role, uint64_t data_bytes);

}  // namespace wick::sandbox
