#include "sampler/freeze.hpp"

#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("kernels that can freeze are told from those that cannot") {
  using sampler::may_freeze_on_user_reads;
  CHECK(may_freeze_on_user_reads("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)"));
  CHECK_FALSE(may_freeze_on_user_reads("6.1.0-18-amd64", "#1 SMP Debian 6.1.76-1 (2024-02-01)"));
  CHECK(may_freeze_on_user_reads("5.19.0-46-generic", "#47-Ubuntu SMP"));
  CHECK(may_freeze_on_user_reads("6.1.0-rpi3-rpi-v8", "#1 SMP Debian 1:6.1.21-1 (2023-04-03)"));
  CHECK(may_freeze_on_user_reads("6.3.9", ""));
  for (const char* safe : {"5.15.0-91-generic", "6.1.36", "6.3.10", "6.4.0", "7.0"}) {
    CHECK_FALSE(may_freeze_on_user_reads(safe, ""));
  }
}

TEST_CASE("a usercopy check's code shows the lock and the fix") {
  const auto read = [](bool is_arm64, std::vector<uint8_t> code) {
    const auto check = sampler::read_usercopy_check(code, 0xffff'8000'0000'2000,
                                                    {is_arm64, 0xffff'8000'0000'1000, 0x14bc});
    return std::pair(check.takes_lock, check.has_fix);
  };
  // call find_vmap_area
  CHECK(read(false, {0x90, 0xe8, 0xfa, 0xef, 0xff, 0xff}) == std::pair(true, false));
  // mov 0x14bc(%rax), %eax; cmpl $0, 0x14bc(%r12)
  CHECK(read(false, {0x8b, 0x80, 0xbc, 0x14, 0, 0}) == std::pair(false, true));
  CHECK(read(false, {0x41, 0x83, 0xbc, 0x24, 0xbc, 0x14, 0, 0, 0}) == std::pair(false, true));
  // Another field, and a call that goes that far.
  CHECK(read(false, {0x8b, 0x80, 0xb8, 0x14, 0, 0, 0xe8, 0xbc, 0x14, 0, 0}) ==
        std::pair(false, false));

  // bl find_vmap_area
  CHECK(read(true, {0x00, 0xfc, 0xff, 0x97}) == std::pair(true, false));
  // ldr w0, [x1, #0x14bc]
  CHECK(read(true, {0x20, 0xbc, 0x54, 0xb9}) == std::pair(false, true));
  // A store to it, and a load of another field.
  CHECK(read(true, {0x20, 0xbc, 0x14, 0xb9, 0x20, 0xb8, 0x54, 0xb9}) == std::pair(false, false));
}

}  // namespace wick::test
