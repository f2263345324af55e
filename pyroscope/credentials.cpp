#include "pyroscope/credentials.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace wick::pyroscope {
namespace {

constexpr size_t max_secret_bytes = 16 << 10;
constexpr size_t telling_bytes = 6;
// So long a match is no chance, however ordinary it looks.
constexpr size_t surely_telling_bytes = 16;

Result<std::string> read_secret(std::string_view flag, const std::string& given,
                                const std::string& path) {
  std::string secret = given;
  if (!path.empty()) {
    auto contents =
        open_regular(path).and_then([](Fd fd) { return read_all(fd.get(), max_secret_bytes); });
    if (!contents) return fail(ErrorKind::Invalid, "{}-file: {}", flag, contents.error().message);
    secret = contents->substr(0, contents->find_last_not_of("\r\n") + 1);
    if (secret.empty()) return fail(ErrorKind::Invalid, "{}-file: {} is empty", flag, path);
  }
  if (!fits_header(secret)) {
    return fail(ErrorKind::Invalid, "{}{} has a line break or control character", flag,
                path.empty() ? "" : "-file");
  }
  return secret;
}

// Headers also carry shards, regions and addresses, which messages have reason to mention.
bool may_be_secret(std::string_view name, std::string_view value) {
  static const RE2 secret_name("(?i)auth|cookie|credential|key|pass|secret|sig|token");
  static const RE2 address_name("(?i)host|forwarded|-ip$");
  const std::string text(name);
  return RE2::PartialMatch(text, secret_name) ||
         (value.size() >= telling_bytes && !RE2::PartialMatch(text, address_name));
}

// Words, or numbers and addresses, as any message has them.
bool is_ordinary(std::string_view text) {
  static const RE2 ordinary("[-_./: ]*([A-Z]?[a-z]+([-_./: ]+|$))+|[-0-9.: ]*");
  return RE2::FullMatch(std::string(text), ordinary);
}

// Whether the byte at `at` carries on a word, number or address from the side that `step` is not.
bool continues_word(std::string_view text, size_t at, int step) {
  const auto is_alnum = [text](size_t index) {
    return index < text.size() && std::isalnum(static_cast<uint8_t>(text[index])) != 0;
  };
  return is_alnum(at) || (at < text.size() && text[at] == '.' && is_alnum(at + step));
}

// How much of the text from `at` gives that secret away.
size_t telling_length(std::string_view text, size_t at, std::string_view secret) {
  size_t length = std::min(secret.size(), telling_bytes);
  const auto matches = [&](size_t size) {
    return at + size <= text.size() && secret.find(text.substr(at, size)) != secret.npos;
  };
  if (!matches(length)) return 0;
  while (length < surely_telling_bytes && matches(length + 1)) ++length;
  if (length == surely_telling_bytes) return length;
  const bool stands_alone =
      !continues_word(text, at - 1, -1) && !continues_word(text, at + length, 1);
  if (secret.size() < telling_bytes) return stands_alone ? length : 0;
  if (length == secret.size() || !is_ordinary(text.substr(at, length))) return length;
  // An ordinary word tells something only where it is plainly a quotation that was cut.
  const std::string_view rest = text.substr(at + length);
  const bool is_cut = rest.starts_with("...") || rest.starts_with("…");
  return is_cut || (stands_alone && 3 * length >= 2 * secret.size()) ? length : 0;
}

}  // namespace

bool fits_header(std::string_view text) {
  return std::ranges::none_of(
      text, [](uint8_t byte) { return (byte < 0x20 && byte != '\t') || byte == 0x7f; });
}

bool has_credentials(const ServerOptions& options) {
  const auto holds_user = [](const char* proxy) {
    return proxy != nullptr && std::string_view(proxy).find('@') != std::string_view::npos;
  };
  const std::array proxies = {options.proxy.c_str(), static_cast<const char*>(getenv("http_proxy")),
                              static_cast<const char*>(getenv("https_proxy"))};
  return !options.user.empty() || !options.token.empty() || !options.token_file.empty() ||
         !options.headers.empty() || !options.cert_file.empty() ||
         std::ranges::any_of(proxies, holds_user);
}

Result<Credentials> Credentials::read(const ServerOptions& options) {
  Credentials credentials;
  auto& headers = credentials.headers_;
  const std::string password =
      TRY(read_secret("--password", options.password, options.password_file));
  const std::string token = TRY(read_secret("--token", options.token, options.token_file));
  if (!options.user.empty()) {
    headers.push_back("Authorization: Basic " + credentials.add_basic(options.user, password));
  } else if (!token.empty()) {
    headers.push_back(fmt::format("Authorization: Bearer {}", trim(token)));
    credentials.add_secret(trim(token));
  }
  if (!options.tenant.empty()) headers.push_back("X-Scope-OrgID: " + options.tenant);
  for (const std::string_view header : options.headers) {
    headers.emplace_back(header);
    const std::string_view value = trim(header.substr(header.find(':') + 1));
    if (may_be_secret(header.substr(0, header.find(':')), value)) credentials.add_secret(value);
  }
  if (!options.proxy.empty()) {
    const http::BaseUrl proxy = TRY(http::parse_base_url(options.proxy));
    if (!proxy.user.empty()) credentials.add_basic(proxy.user, proxy.password);
  }
  return credentials;
}

void Credentials::add_secret(std::string_view secret) {
  if (secret.empty()) return;
  secrets_.emplace_back(secret);
  secrets_.push_back(http::percent_encode(secret));
}

std::string Credentials::add_basic(const std::string& user, const std::string& password) {
  std::string encoded = http::base64(user + ":" + password);
  add_secret(encoded);
  // With no password, the user is a token.
  add_secret(password.empty() ? user : password);
  return encoded;
}

std::string Credentials::redact(std::string_view text) const {
  std::string shown;
  size_t hidden_until = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool was_hidden = at < hidden_until;
    for (const std::string& secret : secrets_) {
      hidden_until = std::max(hidden_until, at + telling_length(text, at, secret));
    }
    if (at >= hidden_until) {
      shown += text[at];
    } else if (!was_hidden) {
      shown += "[secret]";
    }
  }
  return shown;
}

}  // namespace wick::pyroscope
