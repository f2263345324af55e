#include "delivery/label_sending.hpp"

#include "base/log.hpp"
#include "pyroscope/lookup.hpp"

namespace wick::delivery {

using namespace std::chrono_literals;

void LabelSending::prepare(const OpenWindow& window, size_t profile, const Profile& whole,
                           pyroscope::Cut& cut) {
  const SteadyTime now = steady_now();
  cut.labels = {destination_.pushed_labels, server_, now >= plain_until_};
  if (now >= ask_at_ && destination_.protocol == pyroscope::Protocol::Push &&
      (!whole.spans.empty() || (!whole.value_type.type.is_event() && cut.labels.splits(whole)))) {
    cut.labels.server = server_ = pyroscope::ask_abilities(destination_.connection);
    ask_at_ = steady_now() + (server_.has_answered ? 60min : 1min);
  }
  if (const Stored* stored = in_part_.find({window.id(), profile})) {
    cut.labels.makes_series = false;
    cut.stored_series = stored->series;
    cut.stored_until = stored->until;
  }
}

history::Progress LabelSending::refused(const OpenWindow& window, size_t profile,
                                        history::Progress before, history::Progress after) {
  if (std::exchange(plain_until_, steady_now() + 1h) < steady_now()) {
    log::warning(
        "the server has no room for more series, so for an hour profiles go without endpoint and "
        "span_name; "
        "its max_global_series_per_tenant sets this limit");
  }
  const auto whole = window.with_stacks(profile);
  if (!whole) return before;
  std::set<std::string> keys;
  for (LabelSetId labels = 0; labels < (*whole)->label_sets.size(); ++labels) {
    for (const SampleLabel& label :
         pyroscope::LabelPolicy{destination_.pushed_labels}.series_labels_of(**whole, labels))
      keys.insert((*whole)->strings[label.key]);
  }
  const auto stored =
      pyroscope::stored_series(destination_.connection, **whole, keys,
                               window.time_of(profile) + 1ms * uint32_t{before.pieces});
  if (!stored || stored->empty()) return before;
  in_part_.insert({window.id(), profile}, {*stored, after.samples});
  return {before.samples, after.pieces};
}

}  // namespace wick::delivery
