// A part as its two sections. Any thread.
#pragma once

#include "history/part.hpp"

namespace wick::history {

// With no more frames than this, a stack takes 2 bytes for each.
constexpr size_t max_short_frames = 65'536;

[[nodiscard]] Result<std::string> encode_stacks(const Profile& names, const Part& part,
                                                SectionPacker& packer);
[[nodiscard]] Result<std::string> encode_samples(const Part& part, SectionPacker& packer);

// Every number that refers to something is checked, and no profile's or summary's values overflow.
[[nodiscard]] Result<Part> decode_stacks(std::string_view section);
[[nodiscard]] Result<> decode_samples(std::string_view section, size_t profiles, Part& part);

}  // namespace wick::history
