#include "waits/idle.hpp"

#include "formats/folded.hpp"
#include "profile/runtimes.hpp"
#include "support/catch.hpp"

namespace wick::waits {
namespace {

bool idles(std::string_view stack, std::string_view runtime = "") {
  const Profile profile = formats::read_folded(fmt::format("app;{} 1", stack)).value();
  return IdleCheck(profile).is_idle(profile.stack(profile.samples.at(0)).subspan(1),
                                    runtime_labelled(runtime));
}

}  // namespace

TEST_CASE("a native thread is idle in its own loop, and not inside its work") {
  CHECK(idles("clone3;start_thread;Pool::run;std::condition_variable::wait;pthread_cond_wait"));
  CHECK(idles("_start;__libc_start_main;main;run;loop;turn;epoll_wait;do_epoll_wait [k]"));
  CHECK_FALSE(idles("clone3;start_thread;Pool::run;handle;borrow_connection;pthread_cond_wait"));
  CHECK_FALSE(idles("clone3;start_thread;Pool::run;pthread_mutex_lock;futex_wait [k]"));
  CHECK_FALSE(idles("_start;main;recv"));
}

TEST_CASE("a program's own names are not taken for the C library's") {
  CHECK_FALSE(idles("_start;main;accept_order;pthread_mutex_lock"));
  CHECK_FALSE(idles("_start;main;poll_prices;read"));
}

TEST_CASE("a stack without its root is idle only under a function known to take work") {
  CHECK_FALSE(idles("[truncated];recurse;pthread_cond_wait"));
  CHECK(idles("[truncated];java.util.concurrent.ThreadPoolExecutor.getTask;Unsafe_Park", "jvm"));
  CHECK_FALSE(idles(""));
}

TEST_CASE("a runtime's own threads are idle, but not those that wait to run its code") {
  CHECK(idles("clone3;a;b;c;WorkerThread::run;PosixSemaphore::wait;sem_wait", "jvm"));
  CHECK(idles("_start;node::Start;uv_run;uv__io_poll;epoll_pwait", "node"));
  CHECK_FALSE(idles("_start;uv_run;handle (app.js);SyncProcessRunner::Run;uv__io_poll", "node"));
  CHECK_FALSE(idles("clone3;thread_run;take_gil;pthread_cond_timedwait", "python"));
  CHECK_FALSE(idles("clone3;[python];pthread_cond_timedwait", "python"));
}

TEST_CASE("Rust's executors and channels are idle, but not a handler that waits") {
  const std::string start =
      "clone3;start_thread;std::sys::backtrace::__rust_begin_short_backtrace;";
  const std::string worker = start +
                             "tokio::runtime::task::core::Core<T,S>::poll;"
                             "tokio::runtime::scheduler::multi_thread::worker::run;"
                             "tokio::runtime::scheduler::multi_thread::worker::Context::run;";
  const std::string wait = "std::sys::sync::condvar::futex::Condvar::wait;syscall";
  const std::string block_on =
      "tokio::runtime::runtime::Runtime::block_on;tokio::runtime::context::runtime::enter_runtime;"
      "tokio::runtime::park::CachedParkThread::block_on;" +
      wait;
  CHECK(
      idles(worker + "tokio::runtime::scheduler::multi_thread::park::Inner::park_condvar;" + wait));
  CHECK(idles("_start;main;std::rt::lang_start_internal;shop::main;" + block_on));
  CHECK(idles(start + "crossbeam_channel::flavors::list::Channel<T>::recv;syscall"));
  CHECK_FALSE(idles(start + "crossbeam_channel::flavors::array::Channel<T>::send;syscall"));
  CHECK_FALSE(idles(worker + wait));
  CHECK_FALSE(idles(worker + "shop::pay;" + block_on));
}

TEST_CASE("Python's servers are idle in their own waits, but not in a request's") {
  const std::string arbiter = "<module> (gunicorn);run (wsgiapp.py);Arbiter.run (arbiter.py);";
  const std::string loop = arbiter + "Runner.run (runners.py);uv_run;uv__io_poll;";
  const std::string threaded = arbiter + "ThreadWorker.wait_for_and_dispatch_events (gthread.py);";
  const std::string select = "EpollSelector.select (selectors.py);epoll_wait";
  CHECK(idles(arbiter + "Arbiter.wait_for_signals (arbiter.py);sem_wait", "python"));
  CHECK(idles(loop + "epoll_pwait", "python"));
  CHECK(idles(threaded + select, "python"));
  CHECK_FALSE(idles(loop + "quote (app.py);clock_nanosleep", "python"));
  CHECK_FALSE(idles(loop + "quote (app.py);_blocking (_channel.py);epoll_wait", "python"));
  CHECK_FALSE(
      idles(arbiter + "view (app.py);Popen._communicate (subprocess.py);" + select, "python"));
}

TEST_CASE("a loop that also runs the work is idle only in its own wait") {
  const std::string worker = "Thread.run (threading.py);_worker (thread.py);";
  CHECK(idles(worker + "_queue_SimpleQueue_get;sem_wait", "python"));
  CHECK_FALSE(idles(worker + "_WorkItem.run (thread.py);job (app.py);Future.result (_base.py);"
                             "Condition.wait (threading.py);sem_wait",
                    "python"));
  CHECK(
      idles("<module> (app.py);run (runners.py);BaseEventLoop.run_forever (base_events.py);"
            "BaseEventLoop._run_once (base_events.py);EpollSelector.select (selectors.py)",
            "python"));
  CHECK_FALSE(
      idles("java.lang.Thread.run;com.shop.Cart.total;ObjectMonitor::enter;"
            "PlatformEvent::park;pthread_cond_wait",
            "jvm"));
}

}  // namespace wick::waits
