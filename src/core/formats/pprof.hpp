// The pprof format, uncompressed. Any thread. The reader's limits are in common.hpp.
#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"
#include "formats/common.hpp"
#include "formats/pprof_types.hpp"
#include "profile/profile.hpp"

namespace wick::formats {

// Starts each comment that holds one of the profile's labels as KEY=VALUE.
inline constexpr std::string_view pprof_label_comment = "label: ";

std::string write_pprof(const Profile& profile, Labels more_labels = {});

[[nodiscard]] Result<Profile> read_pprof(std::string_view bytes, const Selection& selection = {});

}  // namespace wick::formats
