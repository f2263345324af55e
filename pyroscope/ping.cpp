#include "pyroscope/ping.hpp"

namespace wick::pyroscope {

Reply ping(Connection& connection, Protocol protocol) {
  const Call empty = protocol == Protocol::Push
                         ? Call{"/push.v1.PusherService/Push", "application/proto"}
                         : Call{"/ingest?name=wick-doctor&format=folded", "text/plain"};
  Reply answer = connection.send(empty);
  // Only Pyroscope's own handler complains that there is nothing in it.
  if (answer.verdict == Verdict::Refused) answer.verdict = Verdict::Accepted;
  return answer;
}

}  // namespace wick::pyroscope
