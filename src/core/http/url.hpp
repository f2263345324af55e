// URLs, and the encodings of HTTP. Any thread.
#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace wick::http {

struct BaseUrl {
  std::string text;  // without credentials or a final slash: fit to log, and to append a path to
  std::string user;
  std::string password;
};

// http or https, with no query or fragment. An error never quotes the URL, which may hold a secret.
[[nodiscard]] Result<BaseUrl> parse_base_url(const std::string& url);

// Every byte but ASCII letters, digits and "-._~" becomes %XX.
std::string percent_encode(std::string_view text);

std::string base64(std::string_view bytes);

// Whether `text` is not empty and has only ASCII letters, digits and bytes of `others`.
bool is_word(std::string_view text, std::string_view others);

}  // namespace wick::http
