#include "formats/spelling/waiting.hpp"

#include "formats/spelling/shapes.hpp"

namespace wick::formats::spelling {
namespace {

// Each by the ending of a name.
struct KnownWaits {
  Texts for_work;
  Texts for_event;
  Texts loops;
};

const KnownWaits python_waits = {
    .for_work =
        {
            "accept (socket.py)",
            "_shutdown (threading.py)",
            "SyncWorker.wait (sync.py)",
            "Arbiter.sleep (arbiter.py)",
        },
    .for_event =
        {
            "wait (threading.py)",
            "join (threading.py)",
            "get (queue.py)",
            "select (selectors.py)",
        },
    .loops =
        {
            "_worker (thread.py)",
            "_run_once (base_events.py)",
            "serve_forever (socketserver.py)",
            "ThreadWorker.run (gthread.py)",
        },
};

const KnownWaits java_waits = {
    .for_work =
        {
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
        },
    .for_event =
        {
            "java.lang.Object.wait",
            "java.lang.Thread.join",
            "Queue.take",
            "Queue.poll",
            "Deque.take",
            "$ConditionObject.await",
            "$ConditionObject.awaitNanos",
            ".SelectorImpl.select",
        },
    .loops =
        {
            ".TimerThread.mainLoop",
            "$Poller.run",
            "$SelectorManager.run",
        },
};

const KnownWaits go_waits = {
    .for_work =
        {
            "runtime.findRunnable",
            "runtime.findrunnable",
            "runtime.stopm",
            "runtime.stoplockedm",
            "runtime.sysmon",
            "runtime.templateThread",
            "os/signal.signal_recv",
        },
};

const KnownWaits rust_waits = {
    .for_work =
        {
            "multi_thread::worker::Context::park_timeout",
            "rayon_core::sleep::Sleep::sleep",
        },
};

// These three leave out the C library's prefixes. A star stands for any rest.
const Texts native_loop_waits = {
    "epoll_wait", "epoll_pwait*", "uv__io_poll",  "accept",     "accept4",
    "sigwait",    "sigwaitinfo",  "sigtimedwait", "sigsuspend", "pause",
};
const Texts native_event_waits = {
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
const Texts native_plumbing = {
    "start",        "start_thread",
    "start_main*",  "start_call_main",
    "clone",        "clone3",
    "thread_start", "libc.so*",
    "libstdc++*",   "libpthread*",
    "ld-musl*",     "std::*",
    "gthread_*",    "core::*",
    "alloc::*",     "<*",
    "rust_*",       "execute_native_thread_routine",
};

bool is_any_native(std::string_view name, Texts patterns) {
  for (const std::string_view prefix : {"__GI_", "__libc_", "___", "__", "_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return std::ranges::any_of(patterns, [name](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

Waiting waiting_of(std::string_view name, const KnownWaits& known) {
  if (ends_with_any(name, known.for_work)) return Waiting::ForWork;
  if (ends_with_any(name, known.for_event)) return Waiting::ForEvent;
  return ends_with_any(name, known.loops) ? Waiting::RunsLoop : Waiting::No;
}

Waiting native_waiting(std::string_view name) {
  if (name == "take_gil") return Waiting::ForItsTurn;
  if (is_any_native(name, native_loop_waits)) return Waiting::InItsLoop;
  return is_any_native(name, native_event_waits) ? Waiting::ForEvent : waiting_of(name, rust_waits);
}

}  // namespace

WaitTraits wait_traits(const FrameText& frame) {
  const std::string_view name = frame.name;
  switch (frame.kind) {
    case FrameKind::Python:
      return {waiting_of(name, python_waits), name.ends_with("(threading.py)")};
    case FrameKind::Java:
      return {waiting_of(name, java_waits),
              starts_with_any(name, {"java.", "jdk."}) || contains(name, "$$Lambda")};
    case FrameKind::Go:
      return {waiting_of(name, go_waits)};
    case FrameKind::Native:
    case FrameKind::Interpreter:
      return {native_waiting(name), is_any_native(name, native_plumbing)};
    default:
      return {};
  }
}

}  // namespace wick::formats::spelling
