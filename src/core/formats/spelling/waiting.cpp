#include "formats/spelling/waiting.hpp"

#include "formats/spelling/shapes.hpp"
#include "profile/runtimes.hpp"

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
            ".receive (pool.py)",
            "_poll_result (pool.py)",
        },
    .for_event =
        {
            "wait (threading.py)",
            "join (threading.py)",
            "get (queue.py)",
            "select (selectors.py)",
            "poll (eventio.py)",
        },
    .loops =
        {
            "_worker (thread.py)",
            "_run_once (base_events.py)",
            "serve_forever (socketserver.py)",
            "run (runners.py)",
            // multiprocessing's pools
            "worker (pool.py)",
            "_handle_tasks (pool.py)",
            "_handle_results (pool.py)",
            "_handle_workers (pool.py)",
            "_wait_for_updates (pool.py)",
            "_process_worker (process.py)",
            "wait_result_broken_or_wakeup (process.py)",
            "_feed (queues.py)",
            "main (resource_tracker.py)",
            "main (forkserver.py)",
            // gunicorn, uvicorn, gevent, eventlet and Celery
            "(arbiter.py)",
            "(gthread.py)",
            "(multiprocess.py)",
            "(basereload.py)",
            "run (hub.py)",
            "create_loop (hub.py)",
            "body (pool.py)",
            "run (timer2.py)",
            "drain_events (base.py)",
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

const KnownWaits php_waits = {
    .for_work = {"stream_socket_accept", "socket_accept", "frankenphp_handle_request"},
    .for_event = {"stream_select", "socket_select", "pcntl_wait", "pcntl_waitpid"},
    .loops = {"(StreamSelectLoop.php)", "(StreamSelectDriver.php)", "Worker::sleep (Worker.php)"},
};

const KnownWaits ruby_waits = {
    .for_work = {"TCPServer#accept", "UNIXServer#accept", "NIO::Selector#select"},
    .for_event = {"IO.select", "Kernel#select", "IO#wait_readable", "Thread#join", "Queue#pop",
                  "Queue#pop (<internal:thread_sync>)", "ConditionVariable#wait",
                  "ConditionVariable#wait (<internal:thread_sync>)"},
    .loops = {"(thread_pool.rb)", "Puma::Server#handle_servers (server.rb)", "(cluster.rb)",
              "(single.rb)", "(worker.rb)", "(http_server.rb)", "(timeout.rb)"},
};

const KnownWaits perl_waits = {
    .for_work = {"IO::Socket::accept (Socket.pm)", "Net::Server::PreFork::accept (PreFork.pm)"},
    .for_event = {"IO::Select::can_read (Select.pm)", "Thread::Queue::dequeue (Queue.pm)"},
    .loops = {"one_tick (Poll.pm)", "one_tick (EV.pm)", "start (EV.pm)", "one_event (Loop.pm)"},
};

const KnownWaits dotnet_waits = {
    .for_work = {".LowLevelLifoSemaphore.Wait", ".LowLevelLifoSemaphore.WaitForSignal",
                 ".GateThread.GateThreadStart", ".TimerQueue.TimerThread",
                 ".SocketAsyncEngine.EventLoop", ".Heartbeat.TimerLoop",
                 ".ConsoleLoggerProcessor.TryDequeue"},
    .for_event = {"System.Threading.Monitor.Wait", ".WaitHandle.WaitOneNoCheck",
                  "System.Threading.Thread.Join", ".ManualResetEventSlim.Wait",
                  ".SemaphoreSlim.Wait"},
    .loops = {".HostingAbstractionsHostExtensions.Run", ".WebApplication.Run"},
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

// Each by a part of a name, since what the compiler inlines changes from one build to the next.
const Texts rust_waits_for_work = {
    "::multi_thread::park::",
    "::multi_thread::worker::Context::park",
    "::current_thread::Context::park",
    "rayon_core::sleep::Sleep::sleep",
};
const Texts rust_channels = {"std::sync::mpsc::", "std::sync::mpmc::", "crossbeam_channel::"};

// These three leave out the C library's prefixes. A star stands for any rest.
const Texts native_loop_waits = {
    "epoll_wait",  "epoll_pwait*", "accept",     "accept4", "sigwait",
    "sigwaitinfo", "sigtimedwait", "sigsuspend", "pause",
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
    "PosixSemaphore::*",  // HotSpot's, since a stripped C library's ends in a nameless function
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
    "std::sys::sync::condvar::*",
    "std::sys::unix::locks::futex_condvar::*",
    "parking_lot::condvar::*",
    "tokio::runtime::park::*",
    "std::thread::JoinHandle*",
};
const Texts native_plumbing = {
    "start",
    "start_thread",
    "start_main*",
    "start_call_main",
    "clone",
    "clone3",
    "thread_start",
    "libc.so*",
    "libstdc++*",
    "libpthread*",
    "ld-musl*",
    "std::*",
    "gthread_*",
    "core::*",
    "alloc::*",
    "<*",
    "rust_*",
    "execute_native_thread_routine",
    "tokio::loom::*",
    "tokio::runtime::blocking::pool::*",
    "tokio::runtime::context::*",
    "tokio::runtime::runtime::Runtime::block_on*",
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
  if (name == "syscall") return Waiting::InAnySystemCall;
  if (name == "take_gil" || name == "gvl_acquire_common") return Waiting::ForItsTurn;
  if (is_any_native(name, native_loop_waits)) return Waiting::InItsLoop;
  if (name == "uv__io_poll") return Waiting::InLibuv;
  const bool receives = starts_with_any(name, rust_channels) && contains(name, "::recv");
  if (receives || is_any_native(name, native_event_waits)) return Waiting::ForEvent;
  const auto is_part = [name](std::string_view part) { return contains(name, part); };
  return std::ranges::any_of(rust_waits_for_work, is_part) ? Waiting::ForWork : Waiting::No;
}

bool is_python_plumbing(const FrameText& frame) {
  return frame.name.ends_with("(threading.py)") ||
         ends_with_any(frame.file, {"/multiprocessing/connection.py", "/multiprocessing/queues.py",
                                    "/multiprocessing/synchronize.py"});
}

}  // namespace

WaitTraits wait_traits(const FrameText& frame) {
  const std::string_view name = frame.name;
  switch (frame.kind) {
    case FrameKind::Python:
      return {waiting_of(name, python_waits), is_python_plumbing(frame)};
    case FrameKind::Java:
      return {waiting_of(name, java_waits),
              starts_with_any(name, {"java.", "jdk."}) || contains(name, "$$Lambda")};
    case FrameKind::Php:
      return {waiting_of(name, php_waits)};
    case FrameKind::Ruby:
      return {waiting_of(name, ruby_waits), frame.file == built_in_file};
    case FrameKind::Perl:
      return {waiting_of(name, perl_waits)};
    case FrameKind::Dotnet:
      return {waiting_of(name, dotnet_waits), name.starts_with("System.")};
    case FrameKind::Go:
      return {waiting_of(name, go_waits)};
    case FrameKind::Native:
    case FrameKind::Interpreter:
      return {native_waiting(name), is_any_native(name, native_plumbing)};
    default:
      return {};
  }
}

bool is_wicks_probe(const FrameText& frame) {
  return frame.kind == FrameKind::Kernel && frame.name.starts_with("bpf_prog_wick_");
}

}  // namespace wick::formats::spelling
