// Every table that an answer shows. Any thread.
#pragma once

#include <optional>
#include <vector>

#include "query/analysis.hpp"
#include "query/functions/stack_sample.hpp"

namespace wick::query {

enum class Order { Self, Total };

struct ReportOptions {
  size_t top = 10;
  size_t max_nodes = 16'384;
  Detail detail = Detail::Functions;
  bool locations = false;  // also find hot lines
  Frames frames = Frames::All;
  std::optional<Frames> graph_frames;  // if the graph is to have fewer
  Pattern own;
  Order order = Order::Self;
  bool compares = false;
};

struct Tables {
  std::vector<TopRow> rows;
  std::vector<TopRow> lines;  // by line, with `locations`
  // What each of the application's functions is charged with, and each of their lines.
  std::vector<TopRow> callers;
  std::vector<TopRow> caller_lines;
};

// What is kept of stacks that are too many to hold. Its tables, and the profile that comes with it,
// call functions by their aliases.
struct Digest {
  Tables tables;
  FunctionIndex functions;
  StackSample sample;  // if it is for a comparison
};

inline bool is_outside(const Site& site) {
  return site.kind == FrameKind::Marker && site.name == outside_marker.name;
}

// Largest first, and then by name. What ran outside the application follows all that ran in it.
void sort_rows(std::vector<TopRow>& rows, Order order);

}  // namespace wick::query
