#include "pyroscope/piece.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "http/url.hpp"
#include "profile/levels.hpp"
#include "push.pb.h"
#include "pyroscope/labels.hpp"
#include "pyroscope/selector.hpp"
#include "pyroscope/type_ids.hpp"

namespace wick::pyroscope {
namespace {

constexpr int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::string_view truncated_frame = "[truncated]";
constexpr size_t max_count_bytes = 21;  // a space, an int64 and a line break

// Upper bounds on pprof's encoding.
constexpr size_t header_cost = 384;
constexpr size_t sample_cost = 20;
constexpr size_t helpers_cost = 16;
constexpr size_t reference_cost = 3;
constexpr size_t frame_cost = 40;
constexpr size_t string_cost = 4;

// The server guesses a language from the first string that suggests one. Told Go, it lengthens deep
// stacks with frames from others, to mend a limit of Go's own profiler. This string suggests Rust.
constexpr std::string_view language_decoy = "whole stacks: core.rs";

// Copies samples into a profile that the server would store unchanged, and keeps count of its size.
// The source is folded already, so nothing is hashed. What a cut makes equal, the server adds up.
class PieceBuilder {
 public:
  PieceBuilder(const Profile& source, bool folded)
      : source_(source),
        folded_(folded),
        sample_cost_(sample_cost + (source.value_type.type.is_level() ? helpers_cost : 0)),
        // The root and the leaf must fit on one line.
        max_name_bytes_(folded ? limits::folded_line_bytes / 2 - 100 : limits::string_bytes),
        strings_(source.strings.size()),
        frames_(source.frames.size()) {
    if (!folded) piece_.strings.emplace_back(language_decoy);
  }

  size_t bytes() const { return std::max(pprof_bytes_, text_bytes_); }

  // Whether the sample fits, leaving nothing behind if it does not.
  bool add(const Sample& sample, size_t max_bytes) {
    const auto stack = source_.stack(sample);
    const size_t kept = leaf_frames_that_fit(stack);
    const bool cut = kept < stack.size();
    kept_.assign(stack.begin(), stack.begin() + (cut ? 1 : 0));
    kept_.insert(kept_.end(), stack.end() - static_cast<ptrdiff_t>(kept), stack.end());

    size_t pprof = pprof_bytes_ + sample_cost_ + reference_cost * (kept_.size() + 1);
    size_t text = text_bytes_ + max_count_bytes + truncated_frame.size() + 1;
    for (const FrameId frame : kept_) {
      if (folded_) text += name(frame).size() + 1;
      if (!frames_[frame])
        pprof += frame_cost + 2 * string_cost + name(frame).size() + file(frame).size();
    }
    if (!folded_) text = 0;
    if (!piece_.samples.empty() && std::max(pprof, text) > max_bytes) return false;
    pprof_bytes_ = pprof;
    text_bytes_ = text;

    for (FrameId& frame : kept_) frame = copy(frame);
    if (cut) kept_.insert(kept_.begin() + 1, mark(truncated_, truncated_frame));
    if (kept_.empty()) kept_.push_back(mark(unknown_, formats::unknown_frame));
    auto& stored = piece_.stack_frames;
    piece_.samples.push_back(
        {static_cast<uint32_t>(stored.size()), static_cast<uint32_t>(kept_.size()), sample.value});
    stored.insert(stored.end(), kept_.begin(), kept_.end());
    return true;
  }

  Profile finish() && { return std::move(piece_); }

 private:
  std::string_view name(FrameId frame) const {
    const std::string& text = source_.name(frame);
    return text.empty() ? formats::unknown_frame : cut_utf8(text, max_name_bytes_);
  }

  std::string_view file(FrameId frame) const {
    return folded_ ? std::string_view() : cut_utf8(source_.file(frame), limits::string_bytes);
  }

  StringId append(std::string_view text) {
    piece_.strings.emplace_back(text);
    return static_cast<StringId>(piece_.strings.size() - 1);
  }

  FrameId append(const Frame& frame) {
    piece_.frames.push_back(frame);
    return static_cast<FrameId>(piece_.frames.size() - 1);
  }

  StringId copy_text(StringId source, std::string_view text) {
    if (strings_[source] == 0 && !text.empty()) strings_[source] = append(text);
    return text.empty() ? 0 : strings_[source];
  }

  FrameId copy(FrameId frame) {
    if (!frames_[frame]) {
      Frame copied = source_.frames[frame];
      copied.name = copy_text(copied.name, name(frame));
      copied.file = copy_text(copied.file, file(frame));
      copied.binary = copied.build_id = 0;
      frames_[frame] = append(copied);
    }
    return *frames_[frame];
  }

  FrameId mark(std::optional<FrameId>& made, std::string_view text) {
    if (!made) made = append(Frame{append(text)});
    return *made;
  }

  // All of them, or as many as fit under the root and a mark. The server would cut the leaf end,
  // which moves self time to the wrong function.
  size_t leaf_frames_that_fit(std::span<const FrameId> stack) const {
    const auto cost = [&](FrameId frame) { return folded_ ? name(frame).size() + 1 : 0; };
    size_t line = max_count_bytes;
    for (const FrameId frame : stack) line += cost(frame);
    if (stack.size() <= limits::stack_depth && line <= limits::folded_line_bytes) {
      return stack.size();
    }
    line = max_count_bytes + cost(stack.front()) + truncated_frame.size() + 1;
    size_t kept = 0;
    while (kept + 2 < std::min(stack.size(), limits::stack_depth)) {
      line += cost(stack[stack.size() - 1 - kept]);
      if (line > limits::folded_line_bytes) break;
      ++kept;
    }
    return kept;
  }

  const Profile& source_;
  const bool folded_;
  const size_t sample_cost_;
  const size_t max_name_bytes_;
  Profile piece_;
  std::optional<FrameId> truncated_;
  std::optional<FrameId> unknown_;
  std::vector<StringId> strings_;  // by the source's id; 0 until it is copied
  std::vector<std::optional<FrameId>> frames_;
  std::vector<FrameId> kept_;
  size_t pprof_bytes_ = header_cost;
  size_t text_bytes_ = 0;
};

// A window's length is told once, however many pieces and stacks it has.
std::vector<formats::PprofColumn> helper_columns(const Profile& piece, bool is_first) {
  if (!piece.value_type.type.is_level()) return {};
  formats::PprofColumn products{{weighted_helper.type, weighted_helper.unit}};
  for (const Sample& sample : piece.samples) {
    products.values.push_back(weighted(sample.value, piece.duration));
  }
  formats::PprofColumn window{{window_helper.type, window_helper.unit},
                              std::vector<int64_t>(piece.samples.size())};
  if (is_first) window.values.front() = snapshot_weight(piece.duration);
  return {std::move(products), std::move(window)};
}

// Sets `bytes` to what the server counts against the tenant's rate.
Call push_call(const Profile& piece, const Profile& whole, bool is_first, size_t& bytes) {
  const std::string type_id = type_id_of(whole);
  const auto id = split(type_id, ':');
  Labels labels = series_labels(whole.labels);
  labels["__name__"] = id[0];
  labels.emplace(producer_label, producer_name);
  // Without it, the first storage engine takes alloc_space for a running total.
  labels["__delta__"] = "false";
  const std::string pprof = formats::write_pprof(piece, {{id[1], id[2]}, {id[3], id[4]}},
                                                 helper_columns(piece, is_first));
  bytes = pprof.size();
  push::Request request;
  auto& series = *request.add_series();
  for (const auto& [name, value] : labels) {
    auto& label = *series.add_labels();
    label.set_name(name);
    label.set_value(value);
    bytes += name.size() + value.size();
  }
  series.add_payloads()->set_pprof(formats::gzip(pprof));
  return {"/push.v1.PusherService/Push", "application/proto", request.SerializeAsString()};
}

// The server multiplies each count by 1e9 / sampleRate, in integers.
bool counts_are_exact(const Profile& piece) {
  const int64_t period = piece.value_type.period;
  return period > 0 && period <= nanoseconds_per_second &&
         nanoseconds_per_second / (nanoseconds_per_second / period) == period &&
         std::ranges::all_of(piece.samples,
                             [period](const Sample& sample) { return sample.value % period == 0; });
}

Call ingest_call(Profile piece, Labels labels) {
  if (!counts_are_exact(piece)) piece.value_type.period = 1;
  // The server tells nanoseconds by their nineteen digits.
  const int64_t from = piece.start.time_since_epoch().count();
  return {fmt::format("/ingest?name={}&from={:019}&until={:019}&sampleRate={}&format=folded"
                      "&spyName={}",
                      http::percent_encode(ingest_name(std::move(labels))), from,
                      from + piece.duration.count(),
                      nanoseconds_per_second / piece.value_type.period, producer_name),
          "text/plain", formats::write_folded(piece)};
}

}  // namespace

std::optional<Piece> cut_piece(const Profile& profile, Protocol protocol, const Cut& cut) {
  const ValueType& measured = profile.value_type;
  const bool folded = protocol == Protocol::Ingest && measured.type == ProfileType::Cpu &&
                      measured.unit == "nanoseconds";
  PieceBuilder builder(profile, folded);
  Piece piece{.end_sample = cut.first_sample};
  for (; piece.end_sample < profile.samples.size(); ++piece.end_sample) {
    const Sample& sample = profile.samples[piece.end_sample];
    if (sample.value <= 0) continue;
    if (piece.stacks == limits::samples || !builder.add(sample, cut.max_bytes)) break;
    ++piece.stacks;
  }
  if (piece.stacks == 0) return std::nullopt;
  piece.bytes = builder.bytes();

  Profile part = std::move(builder).finish();
  part.value_type = measured;
  // A range on v2 storage ends on a whole millisecond, and the next begins on the one after.
  part.start = std::chrono::floor<std::chrono::milliseconds>(profile.start + cut.shift) +
               std::chrono::milliseconds(cut.number);
  part.duration = profile.duration;
  piece.call = folded ? ingest_call(std::move(part), series_labels(profile.labels))
                      : push_call(part, profile, cut.first_sample == 0, piece.bytes);
  piece.call.stores = true;
  return piece;
}

// Protobuf messages that follow one another merge.
void append_push(Call& call, const Call& other) {
  call.body += other.body;
}

}  // namespace wick::pyroscope
