#include "pyroscope/reply.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace wick::pyroscope {
namespace {

constexpr size_t max_error_bytes = 64 << 10;
constexpr size_t max_quoted_bytes = 400;

// The message of Pyroscope's {"code", "message"}. Any other body is a proxy's, and is not quoted.
std::optional<std::string> server_message(const std::string& body) {
  if (body.size() > max_error_bytes) return std::nullopt;
  auto error = nlohmann::json::parse(body, nullptr, false);
  if (!error.is_object() || !error["code"].is_string() || !error["message"].is_string()) {
    return std::nullopt;
  }
  return error["message"].get<std::string>();
}

bool mentions(const std::optional<std::string>& message, std::string_view words) {
  return message && message->find(words) != std::string::npos;
}

Verdict verdict_of(int status, const std::optional<std::string>& message) {
  if (status == 413) return Verdict::TooLarge;
  if (status == 429) {
    return mentions(message, "larger than configured max") ? Verdict::TooLarge
                                                           : Verdict::Unavailable;
  }
  if (status == 500) return Verdict::Faulted;
  if (status == 408 || status == 499 || status > 501) return Verdict::Unavailable;
  // A 400 from a proxy is about us, not the data: plain HTTP to a TLS port, or no certificate.
  if (status != 422 && (status != 400 || !message)) return Verdict::Misconfigured;
  const bool too_large = mentions(message, "exceeds limit of") ||
                         mentions(message, "exceeds the size limit") ||
                         mentions(message, "samples count limit");
  return too_large ? Verdict::TooLarge : Verdict::Refused;
}

std::string_view remedy(int status, Verdict verdict, const std::optional<std::string>& message) {
  if (mentions(message, "outside of ingestion window")) {
    return "check this host's clock, or raise the server's reject_older_than";
  }
  if (verdict != Verdict::Misconfigured) return "";
  if (mentions(message, "no org id")) return "the server needs --tenant";
  if (status == 401 || status == 403) return "check the credentials and the tenant";
  if (status == 407) return "check the proxy's credentials";
  if (status < 400) return "redirects are not followed, so give the final URL";
  return "check the URL's scheme, port and path prefix";
}

}  // namespace

Reply judge(Result<http::Response> response, const Credentials& credentials) {
  if (!response) {
    const bool cancelled = response.error().kind == ErrorKind::Gone;
    return {.verdict = cancelled ? Verdict::Cancelled : Verdict::Unavailable,
            .problem = credentials.redact(response.error().message),
            .is_over_limit = response.error().system_code == EMSGSIZE};
  }
  const int status = response->status;
  if (status >= 200 && status < 300) {
    if (!response->content_type.starts_with("text/html") || response->body.empty()) {
      return {Verdict::Accepted, status, std::move(response->body)};
    }
    return {.verdict = Verdict::Misconfigured,
            .status = status,
            .problem = "the answer is a web page, not Pyroscope's; check the URL and credentials"};
  }
  const auto message = server_message(response->body);
  Reply reply{.verdict = verdict_of(status, message),
              .status = status,
              .problem = fmt::format("HTTP {}", status),
              .retry_after = response->retry_after};
  // A complaint about credentials is the likeliest to repeat them, in a form we cannot know.
  if (message && status != 401 && status != 403 && status != 407) {
    const std::string safe = repair_utf8(credentials.redact(*message));
    reply.problem += fmt::format(" ({})", cut_utf8(safe, max_quoted_bytes));
  }
  if (const auto hint = remedy(status, reply.verdict, message); !hint.empty()) {
    reply.problem += fmt::format("; {}", hint);
  }
  return reply;
}

}  // namespace wick::pyroscope
