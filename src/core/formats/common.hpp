// What the readers and writers of profile files share: their limits and their special names.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "profile/profile.hpp"

namespace wick::formats {

inline constexpr size_t max_file_bytes = size_t{512} << 20;  // before and after unpacking
inline constexpr size_t max_record_bytes = size_t{4} << 20;  // a folded line or a pprof record
inline constexpr size_t max_name_bytes = 16'384;             // a longer name is cut
inline constexpr size_t max_stack_depth = 65'536;
inline constexpr size_t max_table_entries = 8'000'000;   // stacks, frames or strings, each
inline constexpr size_t max_total_frames = 200'000'000;  // summed over all stacks
inline constexpr size_t max_timings = 4'000'000;         // a recording keeps so many

// Stands for a frame with no name, and for a stack with no frames.
inline constexpr std::string_view unknown_frame = "[unknown]";

// The unit of a profile that counts samples and does not say how long one is.
inline constexpr std::string_view samples_unit = "samples";

// Which part of a file to read.
struct Selection {
  std::optional<TypeName> type;  // Wick's or a pprof sample type; none for the file's default
  Labels labels;                 // a sample needs all of them, as its own or as the file's
  // Like a service_name label, except that samples which name no service are kept.
  std::string service;
};

}  // namespace wick::formats
