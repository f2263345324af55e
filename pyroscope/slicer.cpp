#include "pyroscope/slicer.hpp"

#include <algorithm>
#include <cmath>

namespace wick::pyroscope {
namespace {

// A slice may be this much over its size, which spares a request for a small remainder.
constexpr double slack = 1.25;
constexpr double most_growth = 8;

Span overlap(Span a, Span b) {
  const int64_t from = std::max(a.from, b.from);
  return {from, std::max(from, std::min(a.to, b.to))};
}

}  // namespace

void Volume::add(const std::string& service, Span span, double samples) {
  const double rate = samples / static_cast<double>(span.length());
  by_service_[""][span] += rate;
  if (!service.empty()) by_service_[service][span] += rate;
}

const Volume::Rates& Volume::rates_of(const Scope& scope) const {
  static const Rates none;
  const auto found = by_service_.find(scope.service);
  return found == by_service_.end() ? none : found->second;
}

double Volume::samples(const Scope& scope) const {
  double sum = 0;
  for (const auto& [span, rate] : rates_of(scope)) {
    sum += rate * static_cast<double>(overlap(span, scope.span).length());
  }
  return sum;
}

int64_t Volume::end_of_first(const Scope& scope, double samples) const {
  for (const auto& [span, rate] : rates_of(scope)) {
    const Span shared = overlap(span, scope.span);
    const double held = rate * static_cast<double>(shared.length());
    if (held > samples) {
      return std::min<int64_t>(scope.span.to,
                               shared.from + 1000 * (std::llround(samples / rate / 1000) + 1));
    }
    samples -= held;
  }
  return scope.span.to;
}

Span Volume::busiest(const Scope& scope, double samples) const {
  Scope rest = scope;
  double highest = 0;
  for (const auto& [span, rate] : rates_of(scope)) {
    const Span shared = overlap(span, scope.span);
    if (shared.length() == 0 || rate <= highest) continue;
    highest = rate;
    rest.span.from = shared.from;
  }
  return {rest.span.from, end_of_first(rest, samples)};
}

std::vector<Span> Slicer::cut(const Scope& scope, int64_t longest) const {
  const Span whole = scope.span;
  if (whole.length() > longest) return chop(whole, longest);
  const double samples = volume_.samples(scope);
  if (samples <= samples_ * slack) return {whole};
  const int64_t end =
      volume_.end_of_first(scope, samples / std::ceil(samples / (samples_ * slack)));
  if (end == whole.to) return {whole};
  return {{whole.from, end}, {end, whole.to}};
}

void Slicer::note_reply(const Scope& scope, size_t bytes) {
  const double room = static_cast<double>(reply_bytes_) / static_cast<double>(bytes + 1);
  // An empty reply shows only that the samples lie elsewhere.
  if (bytes == 0) return;
  samples_ = std::clamp(volume_.samples(scope) * std::min(room, most_growth), samples_, most_);
}

bool Slicer::shrink(const Scope& scope) {
  const double samples = volume_.samples(scope);
  if (samples <= least_) return false;
  samples_ = most_ = std::min(samples_, samples / 4);
  return true;
}

size_t Slicer::parallel(std::span<const Scope> scopes) const {
  double largest = 1;
  for (const Scope& scope : scopes) largest = std::max(largest, volume_.samples(scope));
  return static_cast<size_t>(std::clamp(2 * samples_ / largest, 2.0, 1.0 * Method::most_parallel));
}

}  // namespace wick::pyroscope
