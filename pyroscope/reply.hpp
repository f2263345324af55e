// What an answer from Pyroscope, or from something in front of it, means. Any thread.
#pragma once

#include <string>

#include "http/client.hpp"
#include "pyroscope/credentials.hpp"

namespace wick::pyroscope {

enum class Verdict {
  Accepted,
  Unavailable,    // no answer, or an overloaded one: ask again
  Faulted,        // a 500, which is either an outage or something in this request
  Misconfigured,  // the credentials, tenant or URL are wrong: the request is good once they are not
  TooLarge,       // the same data may pass in smaller requests
  Refused,        // for good
  Cancelled,
};

struct Reply {
  Verdict verdict = Verdict::Unavailable;
  int status = 0;       // 0: no answer
  std::string body;     // when accepted
  std::string problem;  // otherwise; at most a few hundred bytes, and free of secrets
  Duration retry_after{};
  bool is_over_limit = false;  // a good answer, but longer than the call allows
};

Reply judge(Result<http::Response> response, const Credentials& credentials);

}  // namespace wick::pyroscope
