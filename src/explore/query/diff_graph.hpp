// One graph for both sides of a comparison. Any thread.
#pragma once

#include "query/diff.hpp"

namespace wick::query {

// The functions of both profiles have the names that they are to be shown with.
void add_graph(Diff& diff, const Profile& base, const Profile& next, const ReportOptions& options);

}  // namespace wick::query
