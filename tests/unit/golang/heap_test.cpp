#include "golang/heap_profile.hpp"
#include "subject.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using Names = std::vector<std::string>;

constexpr TypeSet heap_types = {ProfileType::Alloc, ProfileType::InUse};

// A list of buckets as one release of Go lays it out, read as another may.
struct FakeHeap {
  explicit FakeHeap(int release, bool with_bytes) : cycle_words(with_bytes ? 4 : 2) {
    layout.release = release;
    layout.heap = {address_of(newest), address_of(rate), release < 27};
    words.reserve(1 << 16);
  }

  // Returns the index of its first word.
  size_t add(uint64_t size) {
    const size_t at = words.size();
    const uint64_t caller = subject.return_address("main.main");
    words.insert(words.end(), {0, newest, 1, 0, size, 1, caller});
    words.resize(words.size() + 4 * cycle_words);
    newest = address_of(words[at]);
    return at;
  }

  // Cycle 0 is the published one.
  void count(size_t bucket, size_t cycle, uint64_t allocated, uint64_t freed) {
    const std::array record = {allocated, freed, allocated * words[bucket + 4],
                               freed * words[bucket + 4]};
    std::copy_n(record.begin(), cycle_words, &words[bucket + 7 + cycle * cycle_words]);
  }

  Result<golang::HeapReading> read(golang::HeapLimits limits = {}) {
    return profile.read(subject.target(layout), heap_types, limits);
  }

  std::string refusal(golang::HeapLimits limits = {}) {
    const auto reading = read(limits);
    return reading ? "" : reading.error().message;
  }

  GoSubject& subject = GoSubject::built_for("amd64");
  size_t cycle_words;
  std::vector<uint64_t> words;
  uint64_t newest = 0;
  int64_t rate = 1;
  golang::Layout layout;
  golang::HeapProfile profile;
};

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a sampled object stands for those that were missed") {
  CHECK(golang::estimate_bytes(3, 100, 1) == 300);
  CHECK(golang::estimate_bytes(1, 512 << 10, 512 << 10) == 829411);
  CHECK(golang::estimate_bytes(1, 8, 512 << 10) == 524292);
  CHECK(golang::estimate_bytes(1, 1 << 30, 512 << 10) == 1 << 30);
  CHECK(golang::estimate_bytes(UINT64_MAX, 1ULL << 48, INT64_MAX) > 0);
}

TEST_CASE("allocations are reported once and at once, and what is in use when it is published") {
  const int release = GENERATE(18, 26, 27, 28);
  FakeHeap heap(release, release < 27);
  const size_t first = heap.add(100);
  heap.add(8);
  heap.count(first, 2, 5, 0);
  auto reading = must(heap.read());
  CHECK(total_of(reading.allocated) == 500);
  CHECK(total_of(reading.in_use) == 500);

  heap.count(first, 0, 5, 2);
  heap.count(first, 2, 0, 0);
  heap.count(first, 3, 4, 1);
  heap.count(heap.add(1000), 1, 1, 0);
  reading = must(heap.read());
  CHECK(total_of(reading.allocated) == 1400);
  CHECK(total_of(reading.in_use) == 300);
  CHECK(must(heap.read()).allocated.empty());
}

TEST_CASE("a cycle that was seen twice while it was published is made up for") {
  FakeHeap heap(26, true);
  const size_t bucket = heap.add(10);
  heap.count(bucket, 0, 4, 0);
  heap.count(bucket, 1, 4, 0);
  int64_t total = total_of(must(heap.read()).allocated);
  for (const uint64_t later : {0, 6}) {
    heap.count(bucket, 1, later, 0);
    total += total_of(must(heap.read()).allocated);
  }
  CHECK(total == 100);
}

TEST_CASE("past the limit on stacks the smaller ones keep their bytes") {
  FakeHeap heap(26, true);
  for (uint64_t size = 1; size <= 100; ++size) heap.count(heap.add(size), 0, 1, 0);
  const golang::Samples samples = must(heap.read({.stacks = 2})).in_use;
  REQUIRE(samples.size() == 3);
  CHECK(samples[0].value == 100);
  CHECK(samples[2].stack.mark == golang::smaller_mark);
  CHECK(total_of(samples) == 5050);
}

TEST_CASE("a record of another size is refused, in known releases and later ones") {
  const int release = GENERATE(26, 28);
  FakeHeap heap(release, release >= 27);
  for (int index = 0; index < 4; ++index) heap.count(heap.add(64), 0, 3, 1);
  CHECK(mentions(heap.refusal(), release == 28 ? "upgrade Wick" : "standard Go 1.26"));
}

TEST_CASE("a damaged list of buckets gives a reason and no samples") {
  FakeHeap heap(26, true);
  const size_t bucket = heap.add(64);
  heap.count(bucket, 0, 3, 1);
  SECTION("a loop") {
    heap.words[bucket + 1] = heap.newest;
    CHECK(mentions(heap.refusal({.buckets = 1000}), "more stacks than the 1000"));
  }
  SECTION("a bad field") {
    using Damage = std::pair<size_t, uint64_t>;
    const auto [word, value] = GENERATE(Damage{1, 8}, Damage{1, UINT64_MAX}, Damage{2, 2},
                                        Damage{4, 0}, Damage{5, 1 << 20}, Damage{9, 7});
    heap.words[bucket + word] = value;
    CHECK(mentions(heap.refusal(), "not laid out"));
  }
  SECTION("more bytes than there can be") {
    heap.count(bucket, 0, 1ULL << 57, 0);
    CHECK(mentions(heap.refusal(), "not laid out"));
  }
}

TEST_CASE("an inlined function's caller appears once, whether or not the bucket lists it") {
  GoSubject& subject = GoSubject::built_for(GENERATE("amd64", "arm64"));
  const golang::Layout layout;
  const auto stack_of = [&](const std::vector<uint64_t>& addresses) {
    return golang::bucket_stack(subject.target(layout), addresses);
  };
  const uint64_t malloc = subject.return_address("runtime.mallocgc", "runtime.mallocgc");
  const uint64_t inner = subject.return_address("main.outer", "main.inner");
  const uint64_t outer = subject.sites().find(inner - 1)->inlined_calls.at(0) + 1;
  const uint64_t root = subject.symbol("runtime.goexit.abi0") + 1;

  const golang::GoStack listed = stack_of({malloc, inner, outer, root});
  CHECK(subject.names(listed) == Names{"main.inner", "main.outer", "runtime.goexit"});
  CHECK(listed.status == WICK_WALK_ROOT);
  CHECK(stack_of({malloc, inner, root}) == listed);
  CHECK(stack_of({inner, outer, inner, outer}).frames.size() == 2);
  CHECK(stack_of({inner, outer}).status == WICK_WALK_TRUNCATED);
  CHECK(subject.names(stack_of({malloc, root})) == Names{"runtime.mallocgc", "runtime.goexit"});
  CHECK(subject.names(stack_of({0x7f0000000000, root})) == Names{"?", "runtime.goexit"});
}

}  // namespace wick::test
