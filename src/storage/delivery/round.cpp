#include "delivery/round.hpp"

namespace wick::delivery {
namespace {

// The server works on all the profiles of a request at once.
constexpr size_t max_parts_in_request = 128;

}  // namespace

Result<> Round::add(OpenWindow& window, size_t profile, SeriesKey series, bool may_share) {
  const auto whole = TRY(window.with_stacks(profile));
  const history::Progress before = window.progress()[profile];
  // Never a sliver, which would repeat most names of the next piece.
  const size_t room = std::max(limits_.bytes - bytes_, limits_.bytes / 4);
  pyroscope::Cut cut{before.samples, before.pieces, std::min(room, limits_.request_bytes),
                     window.shift()};
  labels_.prepare(window, profile, *whole, cut);
  auto piece = pyroscope::cut_piece(*whole, protocol_, cut);
  if (!piece) {
    window.set_progress(profile, {history::Progress::all, before.pieces});
    return {};
  }
  const bool is_last = piece->end_sample == whole->samples.size();
  const history::Progress after = {
      is_last ? history::Progress::all : static_cast<uint32_t>(piece->end_sample),
      before.pieces + 1U};
  const Part part{&window,        profile,       series,       before,
                  after,          piece->stacks, piece->bytes, piece->call.body.size(),
                  piece->is_split};
  may_share = may_share && labels_.may_share(*piece);

  const auto fits = [&](const Request& request) {
    return request.parts.size() < max_parts_in_request &&
           request.bytes + part.bytes <= limits_.request_bytes;
  };
  const auto shared = shared_.find(&window);
  if (may_share && shared != shared_.end() && fits(requests_[shared->second])) {
    pyroscope::append_push(calls_[shared->second], piece->call);
    requests_[shared->second].parts.push_back(part);
    requests_[shared->second].bytes += part.bytes;
  } else {
    if (may_share) shared_[&window] = calls_.size();
    calls_.push_back(std::move(piece->call));
    requests_.push_back({{part}, part.bytes});
  }
  series_.insert(series);
  bytes_ += part.bytes;
  ++profiles_;
  window.set_progress(profile, {before.samples, before.pieces, true});
  return {};
}

}  // namespace wick::delivery
