#include "pyroscope/server.hpp"

#include "http/url.hpp"
#include "pyroscope/credentials.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {

using pyroscope::ServerOptions;

TEST_CASE("bad server settings are named, and their secrets are not") {
  const Scratch files;
  const std::string url = "http://127.0.0.1:4040";
  const std::vector<std::pair<ServerOptions, std::string>> cases = {
      {{.url = "localhost:4040"}, "http:// or https://"},
      {{.url = "file:///s3cret"}, "http:// or https://"},
      {{.url = "ftp://u:s3cret@localhost"}, "http:// or https://"},
      {{.url = "http://"}, "not a URL"},
      {{.url = "http://u:s3cret/x@localhost"}, "not a URL"},
      {{.url = "http://u:12/s3cret@localhost"}, "percent-encode"},
      {{.url = url + "/?key=s3cret"}, "cannot have '?'"},
      {{.url = url + "/a\r\nX: s3cret"}, "not a URL"},
      {{.url = "http://u:s3cret@localhost", .user = "v"}, "not both"},
      {{.url = url, .tenant = "a\r\nX: y"}, "--tenant"},
      {{.url = url, .tenant = "a|b"}, "--tenant"},
      {{.url = url, .tenant = ".."}, "--tenant"},
      {{.url = url, .tenant = std::string(151, 'a')}, "--tenant"},
      {{.url = url, .user = "u:s3cret"}, "--user"},
      {{.url = url, .password = "s3cret"}, "needs --user"},
      {{.url = url, .user = "u", .token = "s3cret"}, "not both"},
      {{.url = url, .token = "s3cret\nX: y"}, "line break"},
      {{.url = url, .token_file = files.write("two", "s3cret\nmore\n")}, "line break"},
      {{.url = url, .token_file = files.write("empty", "\n")}, "is empty"},
      {{.url = url, .token_file = files.write("big", std::string(20'000, 'a'))}, "limit"},
      {{.url = url, .token_file = files.path("absent")}, "--token-file"},
      {{.url = url, .headers = {"s3cret"}}, "Name: value"},
      {{.url = url, .headers = {"Bearer s3cret:x"}}, "Name: value"},
      {{.url = url, .headers = {"X: s3cret\r\nY: z"}}, "line break"},
      {{.url = url, .headers = {"content-length: 1"}}, "clashes"},
      {{.url = url, .token = "t", .headers = {"Authorization: s3cret"}}, "clashes"},
      {{.url = url, .ca_file = files.path("absent")}, "--ca-file"},
      {{.url = url, .key_file = files.path("two")}, "needs --cert-file"},
      {{.url = url, .proxy = "u:s3cret@localhost"}, "--proxy"},
      {{.url = url, .timeout = {}}, "--server-timeout"},
  };
  for (const auto& [options, words] : cases) {
    CAPTURE(options.url, words);
    const auto checked = pyroscope::validate(options);
    REQUIRE_FALSE(checked);
    CHECK(checked.error().kind == ErrorKind::Invalid);
    CHECK_THAT(checked.error().message, Catch::Contains(words) && !Catch::Contains("s3cret"));
  }
}

TEST_CASE("credentials move out of the URL") {
  const ServerOptions valid = must(pyroscope::validate({.url = "HTTPS://u:p%40ss@[::1]:8/a/b//"}));
  CHECK(valid.url == "https://[::1]:8/a/b");
  CHECK(valid.user == "u");
  CHECK(valid.password == "p@ss");
}

TEST_CASE("a secret is hidden whole or in part") {
  const auto credentials =
      must(pyroscope::Credentials::read({.token = "abcdefghijkl", .headers = {"X-Key: xyz"}}));
  CHECK(credentials.redact("bad abcdefghijkl, defghi... or xyz") ==
        "bad [secret], [secret]... or [secret]");
}

TEST_CASE("what only resembles a secret is not hidden") {
  const auto redact = [](const char* token, const char* text) {
    return must(pyroscope::Credentials::read({.token = token})).redact(text);
  };
  CHECK(redact("my-tenant-K9x2", "the tenant is over its limit") == "the tenant is over its limit");
  CHECK(redact("at", "rate limit at") == "rate limit [secret]");
  CHECK(redact("1", "cannot reach 127.0.0.1.") == "cannot reach 127.0.0.1.");
  CHECK(redact("sunshine", "bad token sunshine") == "bad token [secret]");
  CHECK(redact("12345678", "bad token 12345678") == "bad token [secret]");
  CHECK(redact("correct horse battery staple", "got correct horse batt") == "got [secret]");
  CHECK(redact("glc_K9x2Lm/Qp7Zt4+", "got glc_K9x2Lm\\/Qp7Zt4") == "got [secret]\\[secret]");
}

TEST_CASE("base64 pads as RFC 4648 says") {
  CHECK(http::base64("").empty());
  CHECK(http::base64("\xff") == "/w==");
  CHECK(http::base64("ab") == "YWI=");
  CHECK(http::base64("u:pass") == "dTpwYXNz");
}

}  // namespace wick::test
