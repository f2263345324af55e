#include "golang/goroutines.hpp"

#include <atomic>
#include <deque>
#include <random>
#include <thread>

#include "base/time.hpp"
#include "golang/stack_walk.hpp"
#include "subject.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

constexpr uint64_t running_status = 2;
constexpr uint64_t waiting_status = 4;
constexpr uint64_t dead_status = 6;

// A stack that grows from runtime.goexit, as calls would make it.
class FakeStack {
 public:
  FakeStack(GoSubject& subject, bool has_link_register)
      : subject_(subject), has_link_register_(has_link_register) {
    at.pc = subject.symbol("runtime.goexit.abi0") + 1;
    at.stack_end = address_of(words_) + sizeof words_;
    at.sp = at.stack_end - 32;
  }

  // `pc` is in the function that is called.
  void call(uint64_t pc, bool is_interrupted = false) {
    const int32_t frame = subject_.sites().find(pc - (is_interrupted ? 0 : 1))->frame_bytes;
    if (!has_link_register_) push(at.pc, 8);
    at.link = at.pc;
    if (has_link_register_ && frame > 0) push(at.pc, frame);
    if (!has_link_register_) at.sp -= frame;
    at.pc = pc;
  }

  void preempt() {
    if (has_link_register_) push(at.link, 16);
    call(subject_.return_address("runtime.asyncPreempt.abi0"));
  }

  uint64_t low() const { return address_of(words_); }

  uint64_t& word_at(uint64_t address) { return words_.at((address - low()) / 8); }

  golang::Parked at;

 private:
  void push(uint64_t word, uint64_t bytes) {
    at.sp -= bytes;
    word_at(at.sp) = word;
  }

  GoSubject& subject_;
  bool has_link_register_;
  std::array<uint64_t, 256> words_{};
};

struct FakeGoroutines {
  using Fields = std::array<uint64_t, 64>;

  FakeGoroutines() : layout(must(golang::find_layout(subject.file(), subject.table()))) {
    layout.goroutines->count = address_of(count);
    layout.goroutines->array = address_of(array);
  }

  void add(size_t how_many, const std::string& function, uint64_t status = waiting_status) {
    FakeStack& stack = stacks.emplace_back(subject, false);
    stack.call(subject.return_address(function));
    for (size_t index = 0; index < how_many; ++index) {
      Fields& g = all.emplace_back();
      g = {stack.low(), stack.at.stack_end, 0, 0, 0, 0, 0, stack.at.sp, stack.at.pc, address_of(g)};
      g[layout.goroutines->status / 8] = status;
      g[layout.goroutines->creator / 8] = subject.return_address("main.main", "main.main");
      g[layout.goroutines->start / 8] = subject.symbol(function);
      pointers.push_back(address_of(g));
    }
    count = pointers.size();
    array = address_of(pointers.front());
  }

  Result<golang::Samples> read(golang::GoroutineLimits limits = {}) {
    return golang::read_goroutines(subject.target(layout), limits);
  }

  // By the outermost function but runtime.goexit, and the mark.
  std::map<std::string, int64_t> counts(golang::GoroutineLimits limits = {}) {
    std::map<std::string, int64_t> found;
    for (const auto& [stack, value, weight] : must(read(limits))) {
      auto names = subject.names(stack);
      std::erase(names, "runtime.goexit");
      found[names.back() + std::string(stack.mark)] += value;
    }
    return found;
  }

  GoSubject& subject = GoSubject::built_for("amd64");
  golang::Layout layout;
  std::deque<FakeStack> stacks;
  std::deque<Fields> all;
  std::vector<uint64_t> pointers;
  uint64_t count = 0;
  uint64_t array = 0;
};

using Counts = std::map<std::string, int64_t>;

}  // namespace

TEST_CASE("a goroutine that was preempted in a function without a frame keeps its callers") {
  const bool is_arm64 = GENERATE(false, true);
  GoSubject& subject = GoSubject::built_for(is_arm64 ? "arm64" : "amd64");
  FakeStack stack(subject, is_arm64);
  stack.call(subject.return_address("main.outer", "main.inner"));
  stack.call(subject.symbol("main.leaf"), true);
  const golang::Layout layout{.has_link_register = is_arm64};
  const auto walk = [&] {
    int64_t budget = 0;
    return golang::walk_stack(subject.target(layout), stack.at, budget);
  };
  std::vector<std::string> names = {"main.leaf", "main.inner", "main.outer", "runtime.goexit"};
  CHECK(subject.names(walk()) == names);

  stack.preempt();
  names.insert(names.begin(), "runtime.asyncPreempt");
  CHECK(subject.names(walk()) == names);
  CHECK(walk().status == WICK_WALK_ROOT);

  stack.at.stack_end -= 64;
  CHECK(walk().status != WICK_WALK_ROOT);
}

TEST_CASE("ended goroutines and the runtime's own are left out, and running ones are marked") {
  FakeGoroutines fake;
  fake.add(5, "main.outer");
  fake.add(2, "main.outer", running_status);
  fake.add(1, "main.main", waiting_status | 0x1000);
  fake.add(7, "main.outer", dead_status);
  fake.add(3, "runtime.bgsweep");
  CHECK(fake.counts() == Counts{{"main.outer", 5}, {"main.outer[running]", 2}, {"main.main", 1}});
}

TEST_CASE("a goroutine that runs while it is read never gives what its stack held meanwhile") {
  FakeGoroutines fake;
  fake.add(1, "main.outer");
  const golang::Parked at = fake.stacks.front().at;
  const uint64_t frame = fake.subject.sites().find(at.pc - 1)->frame_bytes;
  const std::atomic_ref caller(fake.stacks.front().word_at(at.sp + frame));
  const std::atomic_ref status(fake.all.front()[fake.layout.goroutines->status / 8]);
  const std::atomic_ref stops(fake.all.front()[fake.layout.goroutines->creator / 8 - 1]);
  std::minstd_rand random(1);
  const auto linger = [&] {
    const SteadyTime until = steady_now() + Duration(random() % 1500);
    while (steady_now() < until) continue;
  };
  const std::jthread scheduler([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      status = running_status;
      const uint64_t parked = caller.exchange(8);
      linger();
      caller = parked;
      ++stops;
      status = waiting_status;
      linger();
    }
  });
  for (int round = 0; round < 5000; ++round) {
    const golang::Samples samples = must(fake.read());
    REQUIRE((samples.size() == 1 && samples[0].stack.status == WICK_WALK_ROOT));
  }
}

TEST_CASE("past the limits on goroutines the counts hold") {
  FakeGoroutines fake;
  fake.add(3001, "main.outer");
  fake.add(1, "main.leaf");
  fake.add(1000, "main.main");
  CHECK(fake.counts({.walked = 16}) ==
        Counts{{"main.outer", 3001}, {"main.leaf", 1}, {"main.main", 1000}});
  const Counts unread = fake.counts({.walked = 1});
  CHECK(unread.at("main.outer") == 3001);
  CHECK(unread.at("main.leaf[stack not read]") == 1);
  const Counts sampled = fake.counts({.listed = 1024});
  CHECK(std::abs(sampled.at("main.outer") - 3001) < 300);
  CHECK(std::abs(sampled.at("main.main") - 1000) < 300);
}

TEST_CASE("goroutines that are not laid out as assumed give no answer") {
  FakeGoroutines fake;
  fake.add(20, "main.outer");
  fake.layout.release = golang::newest_known_release + 1;
  REQUIRE(fake.read());
  SECTION("the status has moved") {
    fake.layout.goroutines->status += 8;
  }
  SECTION("the saved registers have moved") {
    for (auto& g : fake.all) std::shift_right(g.begin() + 7, g.begin() + 12, 1);
  }
  SECTION("the stacks make no sense") {
    for (auto& g : fake.all) g[7] -= 8;
  }
  SECTION("the count is wild") {
    fake.count = UINT64_MAX;
  }
  SECTION("the array is not mapped") {
    fake.array = 8;
  }
  const auto samples = fake.read();
  REQUIRE(!samples);
  CHECK(samples.error().message.ends_with("upgrade Wick"));
}

TEST_CASE("random damage never makes more goroutines than there are") {
  std::mt19937_64 random(1);
  FakeGoroutines fake;
  fake.add(64, "main.outer");
  for (int round = 0; round < 300; ++round) {
    const auto sound = fake.all;
    for (int damage = 0; damage < 8; ++damage) {
      uint64_t& word = fake.all[random() % 64][random() % 40];
      word = round % 2 == 0 ? random() >> (random() % 64) : word ^ (1ULL << (random() % 64));
    }
    REQUIRE(total_of(fake.read().value_or(golang::Samples())) <= 64);
    std::ranges::copy(sound, fake.all.begin());
  }
}

}  // namespace wick::test
