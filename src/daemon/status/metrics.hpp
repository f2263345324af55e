// A report in Prometheus's text format. Any thread.
#pragma once

#include "status/report.hpp"

namespace wick::status {

std::string metrics_text(const Report& report);

}  // namespace wick::status
