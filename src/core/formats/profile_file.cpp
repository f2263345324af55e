#include "formats/profile_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/files.hpp"
#include "formats/folded.hpp"
#include "formats/foreign.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"

namespace wick::formats {
namespace {

using namespace std::string_view_literals;

// Downloads of a .pb.gz are sometimes compressed once more on the way.
constexpr int max_gzip_layers = 2;

struct Signature {
  std::string_view start;
  const char* name;
};

// UTF-32LE comes before UTF-16LE, whose mark is a prefix of its own.
constexpr std::array<Signature, 4> wide_encodings = {{{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                      {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                      {"\xFF\xFE", "UTF-16LE"},
                                                      {"\xFE\xFF", "UTF-16BE"}}};

// The name of the encoding if this is UTF-16 or UTF-32 text, else null.
const char* wide_encoding(std::string_view bytes) {
  for (const Signature& encoding : wide_encodings) {
    if (bytes.starts_with(encoding.start)) return encoding.name;
  }
  // With no mark: in mostly Latin text, every other byte is zero and its neighbour is not.
  const size_t pairs = std::min<size_t>(bytes.size(), 512) / 2;
  size_t little = 0;
  size_t big = 0;
  for (size_t i = 0; i < pairs * 2; i += 2) {
    little += bytes[i] != 0 && bytes[i + 1] == 0 ? 1 : 0;
    big += bytes[i] == 0 && bytes[i + 1] != 0 ? 1 : 0;
  }
  if (little * 3 > pairs * 2) return "UTF-16LE";
  return big * 3 > pairs * 2 ? "UTF-16BE" : nullptr;
}

Result<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(opened) == -1) return fail_errno("cannot convert {}", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(bytes.size() * 3 / 2, '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t from_left = bytes.size();
  size_t to_left = text.size();
  iconv(converter.get(), &from, &from_left, &to, &to_left);
  text.resize(text.size() - to_left);
  if (from_left == 0) return text;
  return fail(ErrorKind::Invalid, "line {}: not valid {}", std::ranges::count(text, '\n') + 1,
              encoding);
}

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
  const char* encoding = wide_encoding(bytes);
  if (encoding != nullptr) {
    // Binary formats can pass for wide text.
    if (const auto format = foreign()) return refuse(*format);
    bytes = TRY(to_utf8(std::move(bytes), encoding));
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
