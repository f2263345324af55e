#include "pyroscope/reply.hpp"

#include <algorithm>
#include <array>
#include <ctime>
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

// What Pyroscope's words mean, under 400, 422 or 429. Its /ingest gives 422 for failures of any
// kind, those that pass included.
constexpr std::array<std::pair<std::string_view, Verdict>, 15> known_complaints = {{
    {"push rate limit", Verdict::RateLimited},
    {"Maximum active series limit", Verdict::SeriesLimit},
    {"outside of ingestion window", Verdict::OutOfWindow},
    {"next reset at", Verdict::SeriesLimit},
    {"larger than configured max", Verdict::TooLarge},
    {"exceeds limit of", Verdict::TooLarge},
    {"exceeds the size limit", Verdict::TooLarge},
    {"samples count limit", Verdict::TooLarge},
    {"invalid_argument", Verdict::Refused},
    {"invalid syntax", Verdict::Refused},
    {"invalid labels", Verdict::Refused},
    {"invalid utf8", Verdict::Refused},
    {"label name", Verdict::Refused},
    {"label value too long", Verdict::Refused},
    {"no profiles received", Verdict::Refused},
}};

Verdict verdict_of(int status, const std::optional<std::string>& message) {
  if (status == 413) return Verdict::TooLarge;
  if (status == 500) return Verdict::Faulted;
  if (status == 408 || status == 499 || status > 501) return Verdict::Unavailable;
  // A 400 from a proxy is about us, not the data: plain HTTP to a TLS port, or no certificate.
  if (status != 422 && status != 429 && (status != 400 || !message)) return Verdict::Misconfigured;
  for (const auto& [words, verdict] : known_complaints) {
    if (mentions(message, words) && (status != 429 || verdict != Verdict::Refused)) return verdict;
  }
  if (status == 400) return Verdict::Refused;
  return status == 422 ? Verdict::Faulted : Verdict::Throttled;
}

Stored stored_despite(int status, Verdict verdict, const std::optional<std::string>& message) {
  if (verdict == Verdict::Faulted || verdict == Verdict::Unavailable) return Stored::Unknown;
  const bool was_read = message && verdict != Verdict::Misconfigured && status != 413 &&
                        !mentions(message, "larger than configured max");
  return was_read ? Stored::Others : Stored::Nothing;
}

// The last, since the labels that come before could say anything.
std::optional<WallTime> time_after(std::string_view words, const std::string& message) {
  const size_t at = message.rfind(words);
  std::tm parts{};
  if (at == std::string::npos ||
      strptime(&message[at + words.size()], "%F %T", &parts) == nullptr) {
    return std::nullopt;
  }
  // Nanoseconds end in 2262.
  return WallTime(std::chrono::seconds(std::clamp<time_t>(timegm(&parts), 0, 9'000'000'000)));
}

std::string_view remedy(int status, Verdict verdict, const std::optional<std::string>& message) {
  if (verdict == Verdict::OutOfWindow) {
    return "check this host's clock, or raise the server's reject_older_than";
  }
  if (verdict == Verdict::RateLimited) {
    return "the server's ingestion_rate_mb and ingestion_burst_size_mb set this limit";
  }
  if (mentions(message, "next reset at")) return "the server's ingestion_limit sets this quota";
  if (verdict == Verdict::SeriesLimit) {
    return "the server's max_global_series_per_tenant and max_local_series_per_tenant set this "
           "limit";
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
            .is_over_limit = response.error().system_code == EMSGSIZE,
            .stored = response.error().system_code == ENOTCONN ? Stored::Nothing : Stored::Unknown};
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
  reply.stored = stored_despite(status, reply.verdict, message);
  if (reply.verdict == Verdict::OutOfWindow) {
    reply.earliest = time_after(" starts at ", *message);
    reply.latest = time_after(" ends at ", *message);
  }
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
