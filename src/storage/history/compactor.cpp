#include "history/compactor.hpp"

#include <malloc.h>
#include <pthread.h>

#include "base/log.hpp"
#include "history/merge.hpp"

namespace wick::history {
namespace {

constexpr Duration after_failure = std::chrono::minutes(10);

}  // namespace

Result<> compact(Store& store, const Abandoned& is_abandoned) {
  for (auto sources = store.due_merge(); !sources.empty(); sources = store.due_merge()) {
    const Folder folder = TRY(Folder::open(store.state_dir(), "history"));
    std::optional<FileName> culprit;
    const Result<FileName> block = merge_files(folder, sources, is_abandoned, culprit);
    if (block) {
      store.replace(sources, *block);
    } else if (culprit || block.error().kind == ErrorKind::Invalid) {
      const FileName left = culprit.value_or(sources.front());
      log::debug("{} is not merged: {}", left.text(), block.error().message);
      store.leave_unmerged(left);
    } else {
      return Failure(block.error());
    }
  }
  return {};
}

void Compactor::start_if_due() {
  if (is_running_ || steady_now() < next_try_ || store_.due_merge().empty()) return;
  const auto work = [this](const std::stop_token& stop) {
    pthread_setname_np(pthread_self(), "wick-compactor");
    const Result<> done = compact(store_, [&] { return stop.stop_requested(); });
    if (!done && !stop.stop_requested()) {
      log::warning("history cannot be merged, so it will reach less far back: {}",
                   done.error().message);
      next_try_ = steady_now() + after_failure;
    }
    malloc_trim(0);
    is_running_ = false;
  };
  is_running_ = true;
  try {
    thread_ = std::jthread(work);
  } catch (const std::system_error& error) {
    log::debug("history is merged later: {}", error.what());
    is_running_ = false;
  }
}

}  // namespace wick::history
