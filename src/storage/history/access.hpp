// Who may read a state directory: its owner and one group. The directory is the gate, and what is
// inside is readable by whoever passes it, so one chmod or chgrp changes everything. Any thread.
#pragma once

#include <optional>
#include <string>

#include "base/fd.hpp"
#include "base/result.hpp"

namespace wick::history {

// Closes the directory to other users, once: after that its mode and group are the administrator's.
// Returns false, and leaves it alone, if it is not Wick's to close, as /tmp is not.
bool close_state_dir(const std::string& state_dir);

// Takes others' access away, and gives it to the group `wick` unless a group was chosen.
[[nodiscard]] Result<> close_to_others(const Fd& directory, const std::string& path);

// Whether its modes let that user reach and read it; with none, every user. False if it is missing.
bool is_open_to(std::optional<uid_t> user, const std::string& path);

// For a user who was refused: "use sudo, or ...".
std::string how_to_get_access(const std::string& state_dir);

}  // namespace wick::history
