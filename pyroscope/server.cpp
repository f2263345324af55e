#include "pyroscope/server.hpp"

#include <strings.h>

#include <algorithm>
#include <array>

#include "base/files.hpp"
#include "base/text.hpp"
#include "http/url.hpp"
#include "pyroscope/credentials.hpp"

namespace wick::pyroscope {
namespace {

constexpr size_t max_tenant_bytes = 150;

Failure invalid(std::string_view message) {
  return fail(ErrorKind::Invalid, "{}", message);
}

Result<http::BaseUrl> parse_url_of(std::string_view flag, const std::string& url) {
  auto parsed = http::parse_base_url(url);
  if (parsed || parsed.error().kind != ErrorKind::Invalid) return parsed;
  return with_context(parsed.error(), flag);
}

Result<> check_credentials(const ServerOptions& options) {
  const bool password = !options.password.empty() || !options.password_file.empty();
  const bool token = !options.token.empty() || !options.token_file.empty();
  if (!options.password.empty() && !options.password_file.empty()) {
    return invalid("give a password or --password-file, not both");
  }
  if (!options.token.empty() && !options.token_file.empty()) {
    return invalid("give --token or --token-file, not both");
  }
  if (token && (password || !options.user.empty())) {
    return invalid("give basic credentials or a bearer token, not both");
  }
  if (password && options.user.empty()) return invalid("a password needs --user");
  if (options.user.find(':') != std::string::npos) {
    return invalid("--user cannot hold ':'; give the password with --password-file or --password");
  }
  return {};
}

Result<> check_header(std::string_view header, const ServerOptions& options) {
  const size_t colon = header.find(':');
  const std::string name(header.substr(0, colon));
  if (colon == std::string_view::npos || !http::is_word(name, "!#$%&'*+-.^_`|~") ||
      trim(header.substr(colon + 1)).empty()) {
    return invalid("--header must look like \"Name: value\"");
  }
  if (!fits_header(header)) {
    return fail(ErrorKind::Invalid, "--header {} has a line break or control character", name);
  }
  const auto named = [&name](const char* other) { return strcasecmp(name.c_str(), other) == 0; };
  constexpr std::array framing = {"Content-Type", "Content-Length", "Content-Encoding",
                                  "Transfer-Encoding", "Accept-Encoding"};
  const bool signed_in =
      !options.user.empty() || !options.token.empty() || !options.token_file.empty();
  if (std::ranges::any_of(framing, named) || (signed_in && named("Authorization")) ||
      (!options.tenant.empty() && named("X-Scope-OrgID"))) {
    return fail(ErrorKind::Invalid, "--header {} clashes with one that Wick sets", name);
  }
  return {};
}

Result<> check_tenant(std::string_view tenant) {
  if (tenant.empty() || (http::is_word(tenant, "!-_.*'()") && tenant.size() <= max_tenant_bytes &&
                         tenant != "." && tenant != "..")) {
    return {};
  }
  return fail(ErrorKind::Invalid,
              "--tenant takes up to {} letters, digits and !-_.*'(), and cannot be . or ..",
              max_tenant_bytes);
}

Result<> check_tls_files(const ServerOptions& options) {
  if (!options.key_file.empty() && options.cert_file.empty()) {
    return invalid("--key-file needs --cert-file");
  }
  for (const auto& [flag, path] :
       {std::pair("--ca-file", options.ca_file), std::pair("--cert-file", options.cert_file),
        std::pair("--key-file", options.key_file)}) {
    if (path.empty()) continue;
    const auto file = open_regular(path);
    if (!file) return fail(ErrorKind::Invalid, "{}: {}", flag, file.error().message);
  }
  return {};
}

}  // namespace

Result<ServerOptions> validate(ServerOptions options) {
  const http::BaseUrl url = TRY(parse_url_of("--server", options.url));
  options.url = url.text;
  if ((!url.user.empty() && !options.user.empty()) ||
      (!url.password.empty() && !options.password.empty())) {
    return invalid("give credentials in the URL or as settings, not both");
  }
  options.user += url.user;
  options.password += url.password;
  TRY(check_credentials(options));
  TRY(check_tenant(options.tenant));
  for (const std::string& header : options.headers) TRY(check_header(header, options));
  TRY(check_tls_files(options));
  if (!options.proxy.empty()) TRY(parse_url_of("--proxy", options.proxy));
  if (options.timeout < std::chrono::milliseconds(1))
    return invalid("--server-timeout is under 1ms");
  TRY(Credentials::read(options));
  return options;
}

}  // namespace wick::pyroscope
