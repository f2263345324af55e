#include "query/error_code.hpp"

namespace wick::query {

ErrorCode error_code(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Invalid:
      return {"PROFILING_INVALID_REQUEST", 400, 2};
    case ErrorKind::NoData:
      return {"PROFILING_NO_DATA", 404, 3};
    case ErrorKind::OutOfRetention:
      return {"PROFILING_TIER_RETENTION_EXCEEDED", 403, 4};
    case ErrorKind::Unavailable:
      return {"PROFILING_PYROSCOPE_UNAVAILABLE", 503, 5};
    case ErrorKind::Rejected:
      return {"PROFILING_PYROSCOPE_REJECTED", 502, 1};
    case ErrorKind::Unauthorized:
      return {"PROFILING_UNAUTHORIZED", 401, 1};
    case ErrorKind::Failed:
    case ErrorKind::Gone:
      break;
  }
  return {"PROFILING_FAILED", 500, 1};
}

}  // namespace wick::query
