// A verdict in sentences, which the terminal, JSON and the page all show. Any thread.
#pragma once

#include <string>
#include <vector>

#include "query/diff.hpp"

namespace wick::render {

std::string_view outcome_word(query::Outcome outcome);
std::string_view trend_word(query::Trend trend);

std::string verdict_headline(const query::Diff& diff);
std::vector<std::string> verdict_notes(const query::Diff& diff);

// Those of the verdict's likeliest reading, and the first of its rival's.
std::vector<query::Finding> shown_findings(const query::Verdict& verdict);

// "0.05 → 0.15 cores" for each instance, or empty where a side has no load.
std::string load_change(const query::Diff& diff, int64_t base, int64_t next);

}  // namespace wick::render
