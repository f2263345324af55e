// Reads a profile whatever its format, compression or text encoding, which are told by content
// and never by name. Any thread. The limits are in common.hpp.
#pragma once

#include <string>

#include "base/result.hpp"
#include "formats/common.hpp"
#include "profile/profile.hpp"

namespace wick::formats {

[[nodiscard]] Result<Profile> read_profile(std::string bytes, const Selection& selection = {});

// The path "-" is standard input. Every error is Invalid and names the file.
[[nodiscard]] Result<Profile> read_profile_file(const std::string& path,
                                                const Selection& selection = {});

}  // namespace wick::formats
