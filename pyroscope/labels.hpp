// A profile's labels, made into ones that every Pyroscope release keeps. Any thread.
#pragma once

#include <string>

#include "wick/profile.hpp"

namespace wick::pyroscope {

// Always has service_name, and leaves room for the labels that a protocol adds.
Labels series_labels(const Labels& labels);

// The `name` parameter of /ingest for a CPU profile, before URL encoding.
std::string ingest_name(Labels series);

}  // namespace wick::pyroscope
