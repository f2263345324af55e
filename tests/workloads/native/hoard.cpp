// One function leaks and one only churns. Prints the bytes that each asked for.
//   hoard ROUNDS [THREADS]   0 rounds: never ends, and rests between them
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <thread>
#include <vector>

constexpr size_t kept_bytes = 20'000;
constexpr size_t scratch_bytes = 30'000;
constexpr int scratches = 4;

struct Node {
  std::unique_ptr<Node> next;
  char bytes[kept_bytes - sizeof next];
};

// Emptied on the way out, after main has returned.
struct Cache {
  std::unique_ptr<Node> first;
  ~Cache() {
    while (first) first = std::move(first->next);
  }
} caches[8];

__attribute__((noinline)) void leak(Cache& cache) {
  std::unique_ptr<Node> node(new Node());
  node->next = std::move(cache.first);
  cache.first = std::move(node);
}

__attribute__((noinline)) void churn() {
  for (int i = 0; i < scratches; ++i) {
    char* volatile scratch = new char[scratch_bytes];
    delete[] scratch;
  }
}

// A replaced return address would end the program here.
__attribute__((noinline)) void ask_too_much() {
  try {
    volatile size_t size = size_t{1} << 47;
    char* volatile never = new char[size];
    delete[] never;
  } catch (const std::bad_alloc&) {
    return;
  }
  abort();
}

int main(int count, char** arguments) {
  const long rounds = atol(arguments[1]);
  std::vector<std::thread> threads(count > 2 ? atoi(arguments[2]) : 1);
  for (size_t index = 0; index < threads.size(); ++index) {
    threads[index] = std::thread([rounds, index] {
      if (getenv("HOARD_THROWS") != nullptr) ask_too_much();
      for (long round = 0; rounds == 0 || round < rounds; ++round) {
        leak(caches[index]);
        churn();
        if (rounds == 0) usleep(2000);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  const size_t calls = rounds * threads.size();
  printf("{\"leak\": %zu, \"churn\": %zu}\n", calls * kept_bytes,
         calls * scratches * scratch_bytes);
}
