#include "runtime/hotspot/compressed.hpp"
#include "runtime/hotspot/spelling.hpp"
#include "support/catch.hpp"

using namespace wick;
using namespace wick::runtime::hotspot;

TEST_CASE("HotSpot's numbers take one to five bytes") {
  const std::vector<uint8_t> stream = {0,   191, 192, 0,   255, 191, 192,
                                       192, 0,   255, 252, 252, 252, 252};
  ByteReader bytes(stream);
  for (const uint32_t expected : {0U, 191U, 192U, 255U + 191 * 64, 192U + 192 * 64, UINT32_MAX}) {
    CHECK(read_number(bytes, false) == expected);
  }
  CHECK(bytes.ok());
  read_number(bytes, false);
  CHECK_FALSE(bytes.ok());
}

TEST_CASE("newer JVMs write no zero byte in a number") {
  const std::vector<uint8_t> stream = {1, 191, 192, 1, 0};
  ByteReader bytes(stream);
  for (const uint32_t expected : {0, 190, 191}) CHECK(read_number(bytes, true) == expected);
  CHECK(bytes.ok());
  read_number(bytes, true);
  CHECK_FALSE(bytes.ok());
}

TEST_CASE("HotSpot's differences go both ways") {
  const std::vector<uint8_t> stream = {0, 1, 2, 19};
  ByteReader bytes(stream);
  for (const uint32_t expected : {100, 99, 101, 90})
    CHECK(100 + read_difference(bytes, false) == expected);
}

TEST_CASE("a generated Java class has the same name in every run") {
  CHECK(format_method("com/shop/Shop$$Lambda$14+0x00007f3c1000", "run") ==
        "com.shop.Shop$$Lambda.run");
  CHECK(format_method("jdk/proxy2/$Proxy31", "get") == "jdk.proxy.$Proxy.get");
  CHECK(format_method("com/shop/$Proxy3Helper", "get") == "com.shop.$Proxy3Helper.get");
}

TEST_CASE("a pair of surrogates in a class file is one character") {
  CHECK(from_java_utf8("a\xed\xa1\x82\xed\xbe\xb7") == "a\U00020bb7");
}
