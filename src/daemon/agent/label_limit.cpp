#include "agent/label_limit.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "profile/sample_labels.hpp"

namespace wick::agent {
namespace {

uint64_t joined(uint64_t hash, std::string_view text) {
  return BytesHash()(std::array<uint64_t, 2>{hash, hash_text(text)});
}

}  // namespace

bool LabelLimit::admit(uint64_t owner, uint64_t member, size_t most) {
  if (const auto known = members_.find(member); known != members_.end()) {
    known->second.last = now_;
    return true;
  }
  if (members_.size() >= values_in_all || counts_[owner] >= most) return false;
  ++counts_[owner];
  members_[member] = {owner, now_};
  return true;
}

LabelSetId LabelLimit::label_set(const sampler::RawSample& sample, const Labels& series,
                                 ProfileBuilder& builder) {
  texts_.clear();
  if (!sample.label.first.empty()) texts_.push_back(sample.label);
  if (const auto* context = facts_of(sample.type).is_level ? nullptr : sample.context) {
    const uint64_t service = hash_text(series.at("service_name"));
    const auto limited = [&](std::string_view key, std::string_view value) -> std::string_view {
      const uint64_t owner = joined(service, key);
      // A process's own label wins, as it would on the server.
      if (value.empty() || series.contains(key) ||
          (!is_own_sample_label(key) && !admit(service, owner, keys_per_service)))
        return {};
      return admit(owner, joined(owner, value), values_per_key) ? value : other_values;
    };
    std::string_view endpoint = limited(endpoint_label, context->endpoint);
    std::string_view span_name = limited(span_name_label, context->span_name);
    if (!endpoint.empty() || !span_name.empty()) {
      uint64_t key = 0;
      for (const auto& [name, value] : series) key = joined(key, value);
      const auto fits = [&](size_t most) {
        return admit(0, joined(joined(key, endpoint), span_name), most);
      };
      if (!fits(series_with_span_names)) {
        if (!span_name.empty()) span_name = other_values;
        if (!fits(series_with_endpoints) && !endpoint.empty()) endpoint = other_values;
      }
    }
    texts_.insert(texts_.end(), {{endpoint_label, endpoint},
                                 {span_name_label, span_name},
                                 {thread_label, limited(thread_label, context->thread)}});
    for (const auto& [key, value] : context->go_labels)
      texts_.emplace_back(key, limited(key, value));
  }
  std::ranges::stable_sort(texts_, {}, [](const auto& label) { return label.first; });
  labels_.clear();
  for (const auto& [key, value] : texts_) {
    if (value.empty()) continue;
    const SampleLabel label{builder.string(key), builder.string(value)};
    if (labels_.empty() || labels_.back().key != label.key) labels_.push_back(label);
  }
  return builder.label_set(labels_);
}

void LabelLimit::forget_unused(SteadyTime now) {
  now_ = now;
  std::erase_if(members_, [&](const auto& member) {
    if (now - member.second.last < std::chrono::hours(1)) return false;
    if (--counts_[member.second.owner] == 0) counts_.erase(member.second.owner);
    return true;
  });
}

}  // namespace wick::agent
