// What a thread was working on, from a reader's notes. Those come from the process, so an id that
// is malformed is no id, and a text is cut at 128 bytes.
#pragma once

#include <string>
#include <vector>

#include "profile/span_ids.hpp"

namespace wick::runtime::context {

struct Context {
  std::string thread;
  std::string span_name;
  std::string endpoint;
  SpanIds ids;
  std::vector<std::pair<std::string, std::string>> go_labels;
  bool lacks_route = false;  // it is an HTTP server's span, which gets its name only as it ends
  std::string problem;       // why its process has none of these but the thread

  bool operator==(const Context&) const = default;
};

// Replaces all but the thread's name. `ancestors` gets the span's parent, and those of its own.
void read_notes(std::span<const uint64_t> notes, Context& context, std::vector<SpanId>& ancestors);

// Of a single note.
std::string text_of(std::span<const uint64_t> note);

// "pricing-7" is "pricing-*".
std::string fold_thread_name(std::string_view name, std::string_view process_name);

}  // namespace wick::runtime::context
