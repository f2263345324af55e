// Checks of what surrounds the sampler: kernel names, the disk, the server and a running agent.
// They change and store nothing. One thread.
#pragma once

#include <vector>

#include "delivery/delivery.hpp"
#include "status/report.hpp"

namespace wick::doctor {

Finding examine_kernel_symbols();

// Whether an agent started by this user could keep history.
Finding examine_state_dir(const delivery::DeliveryOptions& options);

Finding examine_server(const delivery::DeliveryOptions& options);

// Its state, and its own findings under names that start with "agent.".
std::vector<Finding> examine_agent(const Result<status::Report>& report);

}  // namespace wick::doctor
