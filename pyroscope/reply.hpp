// What an answer from Pyroscope, or from something in front of it, means. Any thread.
#pragma once

#include <optional>
#include <string>

#include "http/client.hpp"
#include "pyroscope/credentials.hpp"

namespace wick::pyroscope {

enum class Verdict {
  Accepted,
  Unavailable,    // no answer, or an overloaded one: ask again
  Throttled,      // a 429 with no cause that we know
  RateLimited,    // the tenant is over its rate, or this request over the burst size
  Faulted,        // a 500, which is either an outage or something in this request
  Misconfigured,  // the credentials, tenant or URL are wrong: the request is good once they are not
  TooLarge,       // the same data may pass in smaller requests
  SeriesLimit,    // the tenant has no room for a new series, or a quota for this one is used up
  OutOfWindow,    // too old or too new
  Refused,        // for good
  Cancelled,
};

inline bool is_throttling(Verdict verdict) {
  return verdict == Verdict::Throttled || verdict == Verdict::RateLimited;
}

// The server works, and will say the same of the same request.
inline bool is_about_data(Verdict verdict) {
  return verdict == Verdict::TooLarge || verdict == Verdict::SeriesLimit ||
         verdict == Verdict::OutOfWindow || verdict == Verdict::Refused;
}

// What a push that failed has left on the server.
enum class Stored {
  Nothing,
  Others,  // not the profile that the answer is about, but perhaps the rest of the request
  Unknown,
};

struct Reply {
  Verdict verdict = Verdict::Unavailable;
  int status = 0;       // 0: no answer
  std::string body;     // when accepted
  std::string problem;  // otherwise; at most a few hundred bytes, and free of secrets
  Duration retry_after{};
  bool is_over_limit = false;  // a good answer, but longer than the call allows
  Stored stored = Stored::Nothing;
  // For OutOfWindow, the times that the server takes, by its own clock and to the second.
  std::optional<WallTime> earliest;
  std::optional<WallTime> latest;
};

Reply judge(Result<http::Response> response, const Credentials& credentials);

}  // namespace wick::pyroscope
