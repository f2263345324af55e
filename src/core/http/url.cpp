#include "http/url.hpp"

#include <algorithm>
#include <memory>

#include "http/curl_api.hpp"

namespace wick::http {

Result<BaseUrl> parse_base_url(const std::string& url) {
  const CurlApi& curl = *TRY(load_curl());
  const std::unique_ptr<CURLU, decltype(curl.url_cleanup)> parts(curl.url(), curl.url_cleanup);
  if (!parts) return system_failure(ENOMEM, "cannot parse a URL");
  const auto part = [&](CURLUPart which, unsigned flags = 0) {
    char* raw = nullptr;
    curl.url_get(parts.get(), which, &raw, flags);
    const std::unique_ptr<char, decltype(curl.free)> owned(raw, curl.free);
    return std::string(raw == nullptr ? "" : raw);
  };

  // The message must not depend on which other schemes this libcurl knows.
  const CURLUcode code =
      curl.url_set(parts.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK && url.find("://") != std::string::npos) {
    return fail(ErrorKind::Invalid, "not a URL: {}", curl.url_strerror(code));
  }
  const std::string scheme = part(CURLUPART_SCHEME);
  if (code != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    return fail(ErrorKind::Invalid, "the URL must start with http:// or https://");
  }
  // After the host, '@' most likely ends a password that has a slash in it.
  if (url.find_first_of("?#") != std::string::npos ||
      part(CURLUPART_PATH).find('@') != std::string::npos) {
    return fail(ErrorKind::Invalid,
                "the URL cannot have '?' or '#', or '@' after the host; percent-encode them");
  }
  BaseUrl base{.user = part(CURLUPART_USER, CURLU_URLDECODE),
               .password = part(CURLUPART_PASSWORD, CURLU_URLDECODE)};
  curl.url_set(parts.get(), CURLUPART_USER, nullptr, 0);
  curl.url_set(parts.get(), CURLUPART_PASSWORD, nullptr, 0);
  base.text = part(CURLUPART_URL);
  while (base.text.ends_with('/')) base.text.pop_back();
  return base;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char& byte : text) {
    if (is_word({&byte, 1}, "-._~")) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(byte));
    }
  }
  return encoded;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (held += 8; held >= 6; held -= 6) text += digits[bits >> (held - 6) & 63];
  }
  if (held > 0) text += digits[bits << (6 - held) & 63];
  text.append((4 - text.size() % 4) % 4, '=');
  return text;
}

bool is_word(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [others](char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || others.find(byte) != std::string_view::npos;
  });
}

}  // namespace wick::http
