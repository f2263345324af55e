#include "pyroscope/credentials.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "http/url.hpp"

namespace wick::pyroscope {
namespace {

constexpr size_t max_secret_bytes = 16 << 10;
constexpr size_t telling_bytes = 6;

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

}  // namespace

bool fits_header(std::string_view text) {
  return std::ranges::none_of(
      text, [](uint8_t byte) { return (byte < 0x20 && byte != '\t') || byte == 0x7f; });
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
    credentials.add_secret(trim(header.substr(header.find(':') + 1)));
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
      const size_t length = std::min(secret.size(), telling_bytes);
      if (at + length <= text.size() && secret.find(text.substr(at, length)) != std::string::npos) {
        hidden_until = std::max(hidden_until, at + length);
      }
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
