#include "runtime/context/notes.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/text.hpp"
#include "profile/sample_labels.hpp"
#include "runtime/context/layout.h"

namespace wick::runtime::context {
namespace {

constexpr size_t max_label_bytes = 128;

struct Note {
  uint64_t tag = 0;
  uint64_t form = WICK_NOTE_UNREADABLE;
  std::string_view bytes;
};

Note take_note(std::span<const uint64_t>& notes) {
  const uint64_t head = notes.front();
  const size_t size = std::min<size_t>(head & 0xffff, 8 * (notes.size() - 1));
  const Note note{
      head >> 32, head >> 16 & 0xffff, {reinterpret_cast<const char*>(notes.data() + 1), size}};
  notes = notes.subspan(1 + (size + 7) / 8);
  return note;
}

uint32_t unit_at(std::string_view bytes, size_t at, size_t width) {
  uint32_t unit = 0;
  if (at + width <= bytes.size()) std::memcpy(&unit, &bytes[at], width);
  return unit;
}

std::string decode(const Note& note) {
  if (note.form == WICK_NOTE_UTF8) return repair_utf8(note.bytes);
  if (note.form == WICK_NOTE_UTF16)
    return from_utf16(
        {reinterpret_cast<const char16_t*>(note.bytes.data()), note.bytes.size() / 2});
  if (note.form != WICK_NOTE_LATIN1 && note.form != WICK_NOTE_UTF32) return {};
  const size_t width = note.form == WICK_NOTE_LATIN1 ? 1 : 4;
  std::string text;
  for (size_t at = 0; at < note.bytes.size(); at += width)
    append_utf8(text, unit_at(note.bytes, at, width));
  return text;
}

// Leaves zeros unless the note is a whole id.
void read_id(const Note& note, std::span<uint8_t> id) {
  bool is_whole = false;
  if (note.form == WICK_NOTE_BYTES) {
    is_whole = note.bytes.size() == id.size();
    if (is_whole) std::ranges::copy(note.bytes, id.begin());
  } else if (note.form == WICK_NOTE_DIGITS) {
    is_whole = note.bytes.size() / 4 <= (8 * id.size() + 29) / 30;
    for (size_t byte = 0; byte < id.size(); ++byte) {
      const size_t at = 4 * (8 * byte / 30);
      const uint64_t two = unit_at(note.bytes, at, 4) | uint64_t{unit_at(note.bytes, at + 4, 4)}
                                                            << 30;
      id[id.size() - 1 - byte] = static_cast<uint8_t>(two >> 8 * byte % 30);
    }
  } else {
    is_whole = parse_id(decode(note), id);
  }
  if (!is_whole) std::ranges::fill(id, 0);
}

// A text that comes in pieces is whole or nothing.
struct Pieces {
  std::string text;
  bool is_broken = false;

  void add(const Note& note) {
    is_broken |= note.form == WICK_NOTE_UNREADABLE;
    text.insert(0, decode(note));
  }
  std::string_view whole() const { return is_broken ? "" : cut_utf8(text, max_label_bytes); }
};

// As a label's key may be written in a query.
std::string key_from(std::string key) {
  for (char& byte : key) {
    if (std::isalnum(static_cast<uint8_t>(byte)) == 0) byte = '_';
  }
  const bool is_taken = key.starts_with("__") || key == thread_label || key == root_span_id_label;
  return is_taken || std::isdigit(static_cast<uint8_t>(key.front())) != 0 ? "go_" + key : key;
}

// OpenTelemetry's own labels for Go have these names.
void add_go_label(const Note& key_note, const Note& value_note, Context& context) {
  const std::string key = decode(key_note);
  std::string value(cut_utf8(decode(value_note), max_label_bytes));
  if (key.empty() || value.empty()) return;
  if (key == trace_id_label) return read_id(value_note, context.ids.trace);
  if (key == span_id_label || key == "profile_id") return read_id(value_note, context.ids.span);
  if (key == span_name_label) {
    context.span_name = std::move(value);
  } else if (key == endpoint_label) {
    context.endpoint = std::move(value);
  } else {
    context.go_labels.emplace_back(key_from(key), std::move(value));
  }
}

}  // namespace

std::string text_of(std::span<const uint64_t> note) {
  return note.empty() ? "" : std::string(cut_utf8(decode(take_note(note)), max_label_bytes));
}

void read_notes(std::span<const uint64_t> notes, Context& context, std::vector<SpanId>& ancestors) {
  context = {std::move(context.thread)};
  ancestors.clear();
  Pieces span_name;
  Pieces root_name;
  Pieces route;
  while (!notes.empty()) {
    const Note note = take_note(notes);
    if (note.tag == WICK_NOTE_TRACE_ID) read_id(note, context.ids.trace);
    if (note.tag == WICK_NOTE_SPAN_ID) read_id(note, context.ids.span);
    if (note.tag == WICK_NOTE_ROOT_ID) read_id(note, context.ids.root);
    if (note.tag == WICK_NOTE_PARENT_ID) read_id(note, ancestors.emplace_back());
    if (note.tag == WICK_NOTE_SPAN_NAME) span_name.add(note);
    if (note.tag == WICK_NOTE_ROOT_NAME) root_name.add(note);
    if (note.tag == WICK_NOTE_ROUTE) route.add(note);
    if (note.tag == WICK_NOTE_KEY && !notes.empty()) add_go_label(note, take_note(notes), context);
  }
  if (span_name.text.empty() && root_name.text.empty()) return;
  // Names that came with a broken id may have been read from something else.
  if (context.ids.span == SpanId() || context.ids.trace == TraceId()) {
    context.ids = {};
    return;
  }
  context.span_name = span_name.whole();
  if (context.ids.root == SpanId() || route.is_broken) return;
  context.endpoint = root_name.whole();
  context.lacks_route =
      !context.endpoint.empty() && context.endpoint.find(' ') == std::string::npos;
  if (!route.text.empty() && context.lacks_route) {
    context.endpoint.append(" ").append(route.whole());
    if (context.ids.span == context.ids.root) context.span_name = context.endpoint;
  }
}

std::string fold_thread_name(std::string_view name, std::string_view process_name) {
  constexpr std::string_view digits = "0123456789";
  std::string folded = repair_utf8(name);
  const size_t end = folded.find_last_of(digits) + 1;
  const size_t start = end == 0 ? 0 : folded.find_last_not_of(digits, end - 1) + 1;
  if (start == 0 || (end < folded.size() && std::isalpha(static_cast<uint8_t>(folded[end])) != 0))
    return folded;
  // "python3" and "sha256" are whole names.
  const bool is_apart = std::string_view("-_#:/ ([").find(folded[start - 1]) != std::string::npos;
  return is_apart || name != process_name ? folded.replace(start, end - start, "*") : folded;
}

}  // namespace wick::runtime::context
