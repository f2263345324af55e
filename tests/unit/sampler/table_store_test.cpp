#include "sampler/table_store.hpp"

#include "support/catch.hpp"

namespace wick::test {
namespace {

unwind::Chunk chunk_of(uint32_t rows, int32_t cfa_offset) {
  unwind::Chunk chunk;
  chunk.rules = {{.cfa_offset = cfa_offset}};
  for (uint32_t i = 0; i < rows; ++i) chunk.rows.push_back(i << 16);
  return chunk;
}

}  // namespace

TEST_CASE("tables stay within their budget, and the oldest go first") {
  const auto program = must(sampler::Program::load({}, std::make_shared<sampler::PerfBroker>()));
  sampler::TableStore store(program.maps(), UINT64_MAX);
  const auto [files, rows] =
      GENERATE(std::pair{120U, 65536U}, std::pair{WICK_MAX_CHUNKS + 9U, 99U});
  for (uint32_t id = 1; id <= files; ++id) {
    must(store.add({id, 0}, chunk_of(rows, static_cast<int32_t>(id))));
  }
  CHECK(store.segment_count() <= WICK_MAX_SEGMENTS);
  CHECK(store.evicted_chunks() > 0);
  CHECK(store.find_rule(1, 0) == nullptr);
  for (uint32_t id = store.evicted_chunks() + 1; id <= files; ++id) {
    REQUIRE(store.find_rule(id, 50)->cfa_offset == static_cast<int32_t>(id));
  }

  for (uint32_t id = 1; id < files; ++id) store.remove_file(id);
  store.trim();
  CHECK(store.segment_count() == 1);
  CHECK(store.find_rule(files, 0) != nullptr);
}

}  // namespace wick::test
