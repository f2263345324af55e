#include "sampler/backlog.hpp"

#include <algorithm>

namespace wick::sampler {

SteadyTime Backlog::oldest() const {
  SteadyTime since = SteadyTime::max();
  for (const auto& [pid, records] : by_process_) since = std::min(since, records.front().since);
  return since;
}

bool Backlog::holds_sample_before(SampleTime time) const {
  const auto is_earlier = [time](const Record& record) {
    const auto* sample = reinterpret_cast<const wick_sample_record*>(record.words.data());
    return sample->header.type == WICK_RECORD_SAMPLE &&
           SampleTime(Duration(sample->boot_ns)) < time;
  };
  return std::ranges::any_of(by_process_, [&](const auto& queue) {
    return std::ranges::any_of(queue.second, is_earlier);
  });
}

void Backlog::add(uint32_t pid, Record record) {
  record.counted_bytes = record.bytes();
  bytes_ += record.counted_bytes;
  if (record.header().type == WICK_RECORD_PROCESS) described_.insert(pid);
  by_process_[pid].push_back(std::move(record));
}

Backlog::Queues::iterator Backlog::advance(Queues::iterator queue, SteadyTime overdue,
                                           const Deliver& deliver) {
  for (std::deque<Record>& records = queue->second; !records.empty(); records.pop_front()) {
    Record& first = records.front();
    const bool may_wait = first.since > overdue;
    if (may_wait && first.awaited && files_.is_pending(*first.awaited)) return std::next(queue);
    if (!deliver(first, may_wait)) {
      first.awaited = files_.awaited();
      return std::next(queue);
    }
    bytes_ -= first.counted_bytes;
    if (first.header().type == WICK_RECORD_PROCESS) described_.extract(queue->first);
  }
  return by_process_.erase(queue);
}

void Backlog::resume(const Deliver& deliver) {
  const SteadyTime overdue = steady_now() - max_age_;
  for (auto queue = by_process_.begin(); queue != by_process_.end();) {
    queue = advance(queue, overdue, deliver);
  }
  // The longest queue pays, so that one large program does not cost the others their first stacks.
  while (bytes_ > max_bytes_) {
    const auto length = [](const auto& queue) { return queue.second.size(); };
    const auto longest = std::ranges::max_element(by_process_, {}, length);
    advance(longest, longest->second.front().since, deliver);
  }
}

void Backlog::flush(const Deliver& deliver) {
  while (!empty()) advance(by_process_.begin(), SteadyTime::max(), deliver);
}

}  // namespace wick::sampler
