#include "waits/idle.hpp"

#include <algorithm>
#include <vector>

namespace wick::waits {
namespace {

using Texts = std::initializer_list<std::string_view>;

// A pool's own loop lies this close to the start of its thread; a request's code lies deeper.
constexpr ptrdiff_t most_frames_of_a_pool = 2;

// By ending. Whatever waits below one of these waits for work.
const Texts work_takers = {
    ".ThreadPoolExecutor.getTask",
    ".ForkJoinPool.awaitWork",
    ".ReferenceQueue.remove",
    ".Reference.waitForReferencePendingList",
    "QueuedThreadPool$Runner.idleJobPoll",
    "$ReservedThread.reservedWait",
    "$ReservedThread.waitForTask",
    ".ServerSocket.accept",
    ".ServerSocketChannelImpl.accept",
    ".ManagedSelector.select",
    ".NioEventLoop.select",
    ".NioIoHandler.select",
    ".epoll.Native.epollWait",
    "accept (socket.py)",
    "_shutdown (threading.py)",
    "SyncWorker.wait (sync.py)",
    "Arbiter.sleep (arbiter.py)",
    "runtime.findRunnable",
    "runtime.findrunnable",
    "runtime.stopm",
    "runtime.stoplockedm",
    "runtime.sysmon",
    "runtime.templateThread",
    "os/signal.signal_recv",
    "multi_thread::worker::Context::park_timeout",
    "rayon_core::sleep::Sleep::sleep",
};

// By ending. These also run the work, so only their own waits count.
const Texts script_loops = {
    "_worker (thread.py)",
    "_run_once (base_events.py)",
    "serve_forever (socketserver.py)",
    "ThreadWorker.run (gthread.py)",
    ".TimerThread.mainLoop",
    "$Poller.run",
    "$SelectorManager.run",
};

// By ending: waits for an event, not for a lock.
const Texts script_waits = {
    "wait (threading.py)",
    "join (threading.py)",
    "get (queue.py)",
    "select (selectors.py)",
    "java.lang.Object.wait",
    "java.lang.Thread.join",
    "Queue.take",
    "Queue.poll",
    "Deque.take",
    "$ConditionObject.await",
    "$ConditionObject.awaitNanos",
    ".SelectorImpl.select",
};

// These three leave out the C library's prefixes. A star stands for any rest.
const Texts native_loop_waits = {
    "epoll_wait", "epoll_pwait*", "uv__io_poll",  "accept",     "accept4",
    "sigwait",    "sigwaitinfo",  "sigtimedwait", "sigsuspend", "pause",
};
const Texts native_waits = {
    "pthread_cond_*",
    "pthread_join",
    "pthread_clockjoin*",
    "pthread_timedjoin*",
    "sem_wait",
    "sem_timedwait",
    "sem_clockwait",
    "new_sem_wait*",
    "poll",
    "ppoll",
    "select",
    "pselect",
    "wait4",
    "waitpid",
    "std::condition_variable::*",
    "std::thread::join",
    "std::sync::Condvar::*",
    "std::sync::condvar::*",
    "std::sync::poison::condvar::*",
    "std::sync::mpsc::Receiver*",
    "std::sync::mpmc::Receiver*",
    "std::thread::JoinHandle*",
};
const Texts library_frames = {
    "start",        "start_thread",
    "start_main*",  "start_call_main",
    "clone",        "clone3",
    "thread_start", "libc.so*",
    "libstdc++*",   "libpthread*",
    "ld-musl*",     "std::*",
    "gthread_*",    "core::*",
    "alloc::*",     "<*",
    "rust_*",       "execute_native_thread_routine",
    "java.*",       "jdk.*",
};

bool ends_in_any(std::string_view name, Texts endings) {
  return std::ranges::any_of(endings, [name](auto ending) { return name.ends_with(ending); });
}

bool is_any_of(std::string_view name, Texts patterns) {
  for (const std::string_view prefix : {"__GI_", "__libc_", "___", "__", "_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::ranges::any_of(patterns, [name](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

bool has_text(std::string_view name, std::string_view text) {
  return name.find(text) != std::string_view::npos;
}

bool is_script_frame(std::string_view name, std::string_view runtime) {
  if (runtime != "jvm") return name.ends_with(')') && has_text(name, " (");
  return has_text(name, ".") && !has_text(name, "::") && !has_text(name, "+0x") &&
         !name.ends_with(']');
}

bool is_programs_own(std::string_view name) {
  if (name.ends_with(')')) return !name.ends_with("(threading.py)");
  return !is_any_of(name, library_frames) && !has_text(name, "$$Lambda");
}

bool script_is_idle(std::span<const std::string_view> script) {
  const auto wait =
      std::ranges::find_if(script, [](auto name) { return ends_in_any(name, script_waits); });
  if (wait != script.begin() && ends_in_any(*(wait - 1), script_loops)) return true;
  return wait != script.end() &&
         std::count_if(script.begin(), wait, is_programs_own) <= most_frames_of_a_pool;
}

bool native_is_idle(std::span<const std::string_view> frames, bool is_runtimes_own) {
  if (std::ranges::any_of(frames, [](auto name) { return is_any_of(name, native_loop_waits); })) {
    return true;
  }
  const auto wait =
      std::ranges::find_if(frames, [](auto name) { return is_any_of(name, native_waits); });
  if (wait == frames.end()) return false;
  return is_runtimes_own ||
         std::count_if(frames.begin(), wait, is_programs_own) <= most_frames_of_a_pool;
}

}  // namespace

bool is_idle(std::span<const std::string_view> frames, std::string_view runtime) {
  while (!frames.empty() && frames.back().ends_with(" [k]"))
    frames = frames.first(frames.size() - 1);
  if (std::ranges::find(frames, "take_gil") != frames.end()) return false;
  if (std::ranges::any_of(frames, [](auto name) { return ends_in_any(name, work_takers); })) {
    return true;
  }
  // Without its root, nothing tells how deep a wait lies.
  if (frames.empty() || frames.front().starts_with('[') || runtime == "go") return false;
  std::vector<std::string_view> script;
  for (const std::string_view name : frames) {
    if (runtime.empty()) break;
    // The runtime's own code, which could not be named.
    if (name.starts_with('[')) return false;
    if (is_script_frame(name, runtime)) script.push_back(name);
  }
  return script.empty() ? native_is_idle(frames, !runtime.empty()) : script_is_idle(script);
}

}  // namespace wick::waits
