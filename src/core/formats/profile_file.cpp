#include "formats/profile_file.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "formats/folded.hpp"
#include "formats/foreign.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "formats/wide_text.hpp"

namespace wick::formats {
namespace {

using namespace std::string_view_literals;

// Downloads of a .pb.gz are sometimes compressed once more on the way.
constexpr int max_gzip_layers = 2;

// Text has no bytes below a tab. A pprof file has some near its start, and always has a NUL.
bool starts_like_binary(std::string_view bytes) {
  return std::ranges::any_of(bytes.substr(0, 256), [](uint8_t byte) { return byte < '\t'; });
}

Result<Profile> read_text(std::string_view text, const Selection& selection) {
  Profile profile = TRY(read_folded(text, selection.type.value_or(ProfileType::Cpu)));
  if (selection.labels.empty()) return profile;
  return fail(ErrorKind::Invalid, "a folded file has no labels to select by");
}

Result<Profile> read_narrow(std::string_view bytes, const Selection& selection) {
  // The empty first string of every pprof file.
  const bool has_string_table = bytes.find("\x32\0"sv) != std::string::npos;
  if (starts_like_binary(bytes) && has_string_table) return read_pprof(bytes, selection);
  auto profile = read_text(bytes, selection);
  if (!profile && starts_like_binary(bytes)) {
    return with_context(profile.error(), "neither a whole pprof profile nor folded stacks");
  }
  if (!profile && has_string_table) {
    if (auto binary = read_pprof(bytes, selection)) return binary;
  }
  return profile;
}

}  // namespace

Result<Profile> read_profile(std::string bytes, const Selection& selection) {
  for (int layer = 0; layer < max_gzip_layers && is_gzip(bytes); ++layer) {
    bytes = TRY(gunzip(bytes, max_file_bytes));
  }
  const auto refuse = [](std::string_view format) {
    return fail(ErrorKind::Invalid, "neither pprof nor folded stacks: this is {}", format);
  };
  const auto foreign = [&bytes] {
    return describe_foreign(std::string_view(bytes).substr(0, foreign_head_bytes));
  };
  const WideEncoding* encoding = wide_encoding(bytes);
  if (encoding != nullptr) {
    // Binary formats can pass for wide text.
    if (const auto format = foreign()) return refuse(*format);
    bytes = TRY(to_utf8(bytes, *encoding));
  }
  auto profile = encoding != nullptr ? read_text(bytes, selection) : read_narrow(bytes, selection);
  if (const auto format = profile ? std::nullopt : foreign()) return refuse(*format);
  return profile;
}

Result<Profile> read_profile_file(const std::string& path, const Selection& selection) {
  const bool piped = path == "-";
  auto bytes = piped ? read_all(STDIN_FILENO, max_file_bytes) : read_file(path, max_file_bytes);
  if (!bytes) return fail(ErrorKind::Invalid, "{}", bytes.error().message);
  auto profile = read_profile(std::move(*bytes), selection);
  if (profile) return profile;
  return fail(ErrorKind::Invalid, "{}: {}", piped ? "standard input" : path,
              profile.error().message);
}

}  // namespace wick::formats
