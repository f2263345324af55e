// Threads that wait in various ways. The first argument chooses which.
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#define APART __attribute__((noinline, optimize("no-optimize-sibling-calls", "no-ipa-icf")))
#endif

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::mutex ledger;
std::mutex jobs;
std::condition_variable has_jobs;

APART void compute(Clock::duration time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) continue;
}

// Standard input is a socket whose other end answers slowly.
APART void ask_backend() {
  char byte = 0;
  if (send(0, &byte, 1, 0) != 1 || recv(0, &byte, 1, 0) != 1) _exit(0);
}

APART void handle_request() {
  // A request that is preempted may compute for too long, so the next ones make up for it.
  static Clock::duration owed{};
  const auto start = Clock::now();
  ask_backend();
  const auto answered = Clock::now();
  owed += (answered - start) / 3;
  compute(owed);
  owed -= Clock::now() - answered;
}

APART void serve() {
  while (true) handle_request();
}

APART void wait_for_jobs() {
  std::unique_lock lock(jobs);
  has_jobs.wait(lock, [] { return false; });
}

APART void update_ledger() {
  const std::lock_guard lock(ledger);
  usleep(2000);
}

APART void contend() {
  while (true) {
    update_ledger();
    usleep(100);
  }
}

APART void stuck_in_call() {
  const std::lock_guard lock(ledger);
}

void start(int count, void (*function)()) {
  for (int i = 0; i < count; ++i) std::thread(function).detach();
}

void lock_and_pool() {
  start(8, wait_for_jobs);
  start(4, contend);
}

void leak_threads() {
  ledger.lock();
  start(8, wait_for_jobs);
  start(40, stuck_in_call);
  start(1, [] { compute(1h); });
}

// These two sleep at the same depth of the same thread, each for half of the time.
APART void many_short_waits(Clock::duration time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) usleep(20);
}

APART void one_long_wait(Clock::duration time) {
  for (const auto end = Clock::now() + time; Clock::now() < end;) usleep(40'000);
}

void mix_lengths() {
  while (true) {
    const auto start = Clock::now();
    one_long_wait(1ms);
    many_short_waits(Clock::now() - start);
  }
}

// More threads than the hooks have seats for, and then ever new ones.
void throng() {
  start(9000, wait_for_jobs);
  start(1, [] {
    while (true) std::thread(one_long_wait, 200ms).join();
  });
}

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> modes = {
      {"handler", serve},
      {"lock", lock_and_pool},
      {"leak", leak_threads},
      {"lengths", [] { start(1, mix_lengths); }},
      {"all", [] { leak_threads(), start(1, mix_lengths); }},
      {"throng", throng},
      {"crowd", [] { start(3, [] { compute(1h); }); }},
  };
  if (count != 2 || !modes.count(arguments[1])) return 2;
  if (arguments[1] != std::string("handler")) modes.at(arguments[1])();
  puts("ready");
  fflush(stdout);
  if (arguments[1] == std::string("handler")) serve();
  pause();
}
