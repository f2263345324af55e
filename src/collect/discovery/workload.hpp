// Which workload a Kubernetes pod belongs to, and what its containers' services are called. Any
// thread.
#pragma once

#include <string>
#include <string_view>

namespace wick::discovery {

// The Deployment, StatefulSet, DaemonSet, Job or CronJob, by the endings that Kubernetes gives the
// names of their pods. A pod with none of those is its own workload.
std::string_view workload_of(std::string_view pod);

// The container's name, unless that is one which many workloads use.
std::string service_in_pod(std::string_view pod, std::string_view container);

}  // namespace wick::discovery
