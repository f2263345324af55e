// Folded stacks: one "root;...;leaf COUNT" per line. Any thread. The reader's limits are in
// common.hpp.
#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"
#include "formats/common.hpp"
#include "profile/profile.hpp"

namespace wick::formats {

// A frame's name as a folded line holds it. The format has no escapes, so ';' becomes ':' and
// each ASCII control character a space.
std::string folded_name(std::string_view name);

// Sorted lines, one per distinct list of names. COUNT is the value, except that for cpu with a
// known period it is the nearest whole number of samples, and at least 1.
std::string write_folded(const Profile& profile);

// `text` is UTF-8. The file does not say what it counts, so `type` does; cpu counts samples.
[[nodiscard]] Result<Profile> read_folded(std::string_view text,
                                          const TypeName& type = ProfileType::Cpu);

}  // namespace wick::formats
