#include "pyroscope/piece.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof_writer.hpp"
#include "http/url.hpp"
#include "profile/levels.hpp"
#include "profile/markers.hpp"
#include "push.pb.h"
#include "pyroscope/labels.hpp"
#include "pyroscope/selector.hpp"
#include "pyroscope/type_ids.hpp"

namespace wick::pyroscope {
namespace {

constexpr int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::string_view truncated_frame = walk_marker(WalkStatus::Truncated);

// The server guesses a language from the first string that suggests one. Told Go, it lengthens deep
// stacks with frames from others, to mend a limit of Go's own profiler. This string suggests Rust.
constexpr std::string_view language_decoy = "whole stacks: core.rs";

// Where a stack passes a limit of the server's, the server would cut the leaf end, which moves self
// time to the wrong function. So both encodings keep the root, a marker and this many at most.
constexpr size_t most_leaf_frames = limits::stack_depth - 2;

// So that one stack always fits a request.
constexpr size_t most_spans_of_a_stack = 1000;

// A piece as pprof, for Push.
class PushedPiece {
 public:
  PushedPiece(const Profile& profile, WallTime start, bool is_first, const LabelPolicy& policy)
      : profile_(profile),
        policy_(policy),
        type_id_(type_id_of(profile)),
        writer_(profile, header(start), limits::string_bytes),
        // A window's length is told once, however many pieces and stacks it has.
        untold_weight_(is_first ? snapshot_weight(profile.duration) : 0) {}

  // Whether the sample fits. If it does not, the piece is complete.
  bool add(const Sample& sample, size_t max_bytes) {
    const auto stack = profile_.stack(sample);
    if (stack.size() > limits::stack_depth) {
      writer_.add_callers(stack.last(most_leaf_frames));
      writer_.add_caller(truncated_frame);
      writer_.add_callers(stack.first(1));
    } else {
      writer_.add_callers(stack);
      if (stack.empty()) writer_.add_caller(formats::unknown_frame);
    }
    const bool is_first = records_ == 0;
    if (is_level()) {
      writer_.end_sample(std::array{sample.value, weighted(sample.value, profile_.duration),
                                    std::exchange(untold_weight_, 0)});
    } else {
      const LabelSet labels = policy_.series_labels_of(profile_, sample.context.labels);
      records_ += writer_.end_samples(sample, {labels, ids_, most_spans_of_a_stack});
    }
    if (writer_.bytes() + label_bytes_ <= max_bytes && (is_first || records_ <= limits::samples))
      return true;
    writer_.drop_last_sample();
    return false;
  }

  void finish(Piece& piece) && {
    const std::string pprof = std::move(writer_).finish();
    piece.bytes = pprof.size() + label_bytes_;
    piece.is_split = !is_level() && policy_.splits(profile_);
    push::Request request;
    auto& series = *request.add_series();
    for (const auto& [name, value] : labels_) {
      auto& label = *series.add_labels();
      label.set_name(name);
      label.set_value(value);
    }
    series.add_payloads()->set_pprof(formats::gzip(pprof));
    piece.call = {"/push.v1.PusherService/Push", "application/proto", request.SerializeAsString()};
  }

 private:
  bool is_level() const { return profile_.value_type.type.is_level(); }

  formats::PprofHeader header(WallTime start) const {
    const auto id = split(type_id_, ':');
    formats::PprofHeader header{{{id[1], id[2]}}, {id[3], id[4]}, start, {}, language_decoy};
    if (is_level()) {
      for (const Helper& helper : {weighted_helper, window_helper})
        header.sample_types.push_back({helper.type, helper.unit});
    }
    return header;
  }

  Labels wire_labels() const {
    Labels labels = series_labels(profile_.labels);
    labels["__name__"] = type_id_.substr(0, type_id_.find(':'));
    labels.emplace(producer_label, producer_name);
    // Without it, the first storage engine takes alloc_space for a running total.
    labels["__delta__"] = "false";
    return labels;
  }

  // The server counts them against the tenant's rate.
  size_t label_bytes() const {
    size_t bytes = 0;
    for (const auto& [name, value] : labels_) bytes += name.size() + value.size();
    return bytes;
  }

  const Profile& profile_;
  const LabelPolicy& policy_;
  std::vector<std::string_view> ids_ = policy_.ids();
  size_t records_ = 0;
  std::string type_id_;
  Labels labels_ = wire_labels();
  size_t label_bytes_ = label_bytes();
  formats::PprofWriter writer_;
  int64_t untold_weight_;
};

// A piece as folded text, for /ingest.
class IngestedPiece {
 public:
  IngestedPiece(const Profile& profile, WallTime start)
      : profile_(profile), start_(start), names_(profile.strings.size()) {}

  bool add(const Sample& sample, size_t max_bytes) {
    const auto stack = profile_.stack(sample);
    const size_t kept = leaf_frames_that_fit(stack);
    std::string line(stack.empty() ? formats::unknown_frame : "");
    if (kept < stack.size()) line = fmt::format("{};{}", name(stack.front()), truncated_frame);
    for (const FrameId frame : stack.last(kept))
      line.append(line.empty() ? "" : ";").append(name(frame));
    const size_t bytes = bytes_ + line.size() + max_count_bytes;
    if (bytes > max_bytes) return false;
    bytes_ = bytes;
    values_[std::move(line)] += sample.value;
    return true;
  }

  void finish(Piece& piece) && {
    const int64_t period = counts_are_exact() ? profile_.value_type.period : 1;
    std::string text;
    for (const auto& [line, value] : values_) text += fmt::format("{} {}\n", line, value / period);
    // The server tells nanoseconds by their nineteen digits.
    const int64_t from = start_.time_since_epoch().count();
    piece.bytes = bytes_;
    piece.call = {fmt::format("/ingest?name={}&from={:019}&until={:019}&sampleRate={}&format=folded"
                              "&spyName={}",
                              http::percent_encode(ingest_name(series_labels(profile_.labels))),
                              from, from + profile_.duration.count(),
                              nanoseconds_per_second / period, producer_name),
                  "text/plain", std::move(text)};
  }

 private:
  static constexpr size_t max_count_bytes = 21;  // a space, an int64 and a line break
  // The root and the leaf must fit on one line.
  static constexpr size_t max_name_bytes = limits::folded_line_bytes / 2 - 100;

  const std::string& name(FrameId frame) {
    std::string& folded = names_[profile_.frames[frame].name];
    if (folded.empty())
      folded = formats::folded_name(cut_utf8(profile_.name(frame), max_name_bytes));
    return folded;
  }

  // All of them, or as many as fit under the root and a marker.
  size_t leaf_frames_that_fit(std::span<const FrameId> stack) {
    size_t line = max_count_bytes;
    for (const FrameId frame : stack) line += name(frame).size() + 1;
    if (stack.size() <= limits::stack_depth && line <= limits::folded_line_bytes) {
      return stack.size();
    }
    line = max_count_bytes + name(stack.front()).size() + truncated_frame.size() + 2;
    size_t kept = 0;
    while (kept < std::min(stack.size() - 2, most_leaf_frames)) {
      line += name(stack[stack.size() - 1 - kept]).size() + 1;
      if (line > limits::folded_line_bytes) break;
      ++kept;
    }
    return kept;
  }

  // The server multiplies each count by 1e9 / sampleRate, in integers.
  bool counts_are_exact() const {
    const int64_t period = profile_.value_type.period;
    return period > 0 && period <= nanoseconds_per_second &&
           nanoseconds_per_second / (nanoseconds_per_second / period) == period &&
           std::ranges::all_of(values_,
                               [period](const auto& line) { return line.second % period == 0; });
  }

  const Profile& profile_;
  WallTime start_;
  std::vector<std::string> names_;  // by the profile's id; empty until it is used
  std::map<std::string, int64_t> values_;
  size_t bytes_ = 0;
};

bool is_stored(const Profile& profile, const Sample& sample, const Cut& cut) {
  Labels series;
  for (const auto& [key, value] :
       LabelPolicy{cut.labels.listed}.series_labels_of(profile, sample.context.labels))
    series[profile.strings[key]] = profile.strings[value];
  return cut.stored_series.contains(series);
}

template <typename Encoding>
std::optional<Piece> fill_piece(Encoding encoding, const Profile& profile, const Cut& cut) {
  Piece piece{.end_sample = cut.first_sample};
  for (; piece.end_sample < profile.samples.size(); ++piece.end_sample) {
    const Sample& sample = profile.samples[piece.end_sample];
    if (sample.value <= 0 ||
        (piece.end_sample < cut.stored_until && is_stored(profile, sample, cut)))
      continue;
    if (piece.stacks == limits::samples ||
        !encoding.add(sample, piece.stacks == 0 ? SIZE_MAX : cut.max_bytes))
      break;
    ++piece.stacks;
  }
  if (piece.stacks == 0) return std::nullopt;
  std::move(encoding).finish(piece);
  piece.call.stores = true;
  return piece;
}

}  // namespace

std::optional<Piece> cut_piece(const Profile& profile, Protocol protocol, const Cut& cut) {
  if (cut.first_sample >= profile.samples.size()) return std::nullopt;
  // A range on v2 storage ends on a whole millisecond, and the next begins on the one after.
  const WallTime start = std::chrono::floor<std::chrono::milliseconds>(profile.start + cut.shift) +
                         std::chrono::milliseconds(cut.number);
  const ValueType& measured = profile.value_type;
  // Nobody asked for these, and such a server may have no Push.
  if (protocol == Protocol::Ingest && measured.type.is_event()) return std::nullopt;
  if (protocol == Protocol::Ingest && measured.type == ProfileType::Cpu &&
      measured.unit == "nanoseconds") {
    return fill_piece(IngestedPiece(profile, start), profile, cut);
  }
  return fill_piece(PushedPiece(profile, start, cut.first_sample == 0, cut.labels), profile, cut);
}

// Protobuf messages that follow one another merge.
void append_push(Call& call, const Call& other) {
  call.body += other.body;
}

}  // namespace wick::pyroscope
