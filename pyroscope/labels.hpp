// A profile's labels, made into ones that every Pyroscope release keeps. Any thread.
#pragma once

#include <array>
#include <string>

#include "profile/profile.hpp"

namespace wick::pyroscope {

// The value of producer_label on every series that Wick pushes. The server takes a language from
// the values that it knows, and passes over this one.
inline constexpr std::string_view producer_name = "wick";

// __name__, __delta__, pyroscope_spy and app_name.
inline constexpr size_t protocol_labels = 4;

// Those that Wick gives. They keep hosts and services apart, so they are never the ones left out.
inline constexpr auto standard_labels =
    std::to_array<std::string_view>({"service_name", "instance", "namespace", "pod", "container",
                                     "unit", "project", "version", "runtime"});

// The name under which a label is stored, and so must be asked for.
std::string label_name(std::string_view given);

// Always has service_name, and leaves room for the labels that a protocol adds.
Labels series_labels(const Labels& labels);

// The values that those get on the way through /ingest.
Labels ingested_labels(Labels series);

// The `name` parameter of /ingest for a CPU profile, before URL encoding.
std::string ingest_name(Labels series);

}  // namespace wick::pyroscope
