#include "heap/accounts.hpp"

#include "support/catch.hpp"

using wick::heap::Accounts;

TEST_CASE("each allocated byte is reported once") {
  Accounts accounts;
  accounts.open(7, nullptr);
  CHECK(accounts.settle(7, 100)->new_bytes == 100);
  CHECK(accounts.settle(7, 250)->new_bytes == 150);
}

TEST_CASE("bytes that were counted before their stack arrived are reported once it has") {
  Accounts accounts;
  CHECK_FALSE(accounts.settle(7, 100));
  accounts.open(7, nullptr);
  CHECK(accounts.settle(7, 130)->new_bytes == 130);
}

TEST_CASE("live bytes are those of the latest round") {
  Accounts accounts;
  accounts.open(1, nullptr);
  accounts.open(2, nullptr);
  for (const wick_block block : {wick_block{1, 10}, {1, 20}, {2, 5}, {3, 99}})
    accounts.count(block);
  CHECK(accounts.by_tag().at(1).live == 30);
  CHECK(accounts.by_tag().at(2).live == 5);
  accounts.begin_round();
  accounts.count({1, 20});
  CHECK(accounts.by_tag().at(1).live == 20);
  CHECK(accounts.by_tag().at(2).live == 0);
}

TEST_CASE("a stack is dropped only when it neither allocates nor holds anything") {
  Accounts accounts;
  accounts.open(7, nullptr);
  CHECK_FALSE(accounts.settle(7, 0)->is_closed);
  CHECK_FALSE(accounts.settle(7, 100)->is_closed);
  accounts.count({7, 100});
  CHECK_FALSE(accounts.settle(7, 100)->is_closed);
  accounts.begin_round();
  CHECK(accounts.settle(7, 100)->is_closed);

  // The kernel's count starts again, so this one must too.
  accounts.open(7, nullptr);
  CHECK(accounts.settle(7, 40)->new_bytes == 40);
}

TEST_CASE("sampling grows coarser as the table of blocks fills, and recovers") {
  Accounts accounts;
  CHECK(accounts.sampling_bytes() == 32 << 10);
  for (int i = 0; i < WICK_MAX_BLOCKS / 2; ++i) accounts.count({1, 1});
  CHECK(accounts.sampling_bytes() == 512 << 10);
  accounts.begin_round();
  CHECK(accounts.sampling_bytes() == 32 << 10);
}
