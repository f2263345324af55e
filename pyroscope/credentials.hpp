// The headers that say who we are, and the secrets in them. Any thread. A secret's file holds at
// most 16 KiB.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "pyroscope/server.hpp"

namespace wick::pyroscope {

// Whether `text` has no line break or other control character but tab.
bool fits_header(std::string_view text);

// Whether a request with these, which have been validated, could get what an anonymous one cannot.
bool has_credentials(const ServerOptions& options);

class Credentials {
 public:
  // Reads the files as they are now. An error is Invalid.
  [[nodiscard]] static Result<Credentials> read(const ServerOptions& options);

  const std::vector<std::string>& headers() const { return headers_; }

  // Hides each secret, and parts of one from six bytes: a server may echo it cut short or escaped.
  // Words and addresses that merely resemble a part, or hold a short secret, are left as they are.
  std::string redact(std::string_view text) const;

 private:
  void add_secret(std::string_view secret);
  std::string add_basic(const std::string& user, const std::string& password);

  std::vector<std::string> headers_;
  std::vector<std::string> secrets_;
};

}  // namespace wick::pyroscope
