#include "process/cgroups.hpp"
#include "process/mappings.hpp"
#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("only a service that is the innermost unit names a process") {
  using process::service_unit;
  CHECK(service_unit("/system.slice/nginx.service") == "nginx.service");
  CHECK(service_unit("/system.slice/system-db.slice/db@main.service/payload") == "db@main.service");
  CHECK(service_unit("/user.slice/user@1000.service/app.slice/sync.service") == "sync.service");
  CHECK(service_unit("/system.slice/_cpu.service") == "cpu.service");
  CHECK_FALSE(service_unit("/user.slice/user@1000.service/app.slice/terminal.scope"));
  CHECK_FALSE(service_unit("/"));
}

TEST_CASE("executable mappings are read from a maps file") {
  const auto mappings = process::parse_code_mappings(
      "1000-2000 r--p 00000000 fe:00 7   /bin/a\n"
      "2000-3000 r-xp 00001000 fe:00 7   /opt/my app/a (deleted)\n"
      "4000-5000 rwxp 00000000 00:00 0 \n"
      "6000-7000 r-xs 00002000 00:01 9   /memfd:jit (deleted)\n"
      "torn");
  REQUIRE(mappings.size() == 3);
  CHECK(mappings[0].path == "/opt/my app/a");
  CHECK(mappings[0].file_offset == 0x1000);
  CHECK(mappings[1].path.empty());
  CHECK(mappings[2].path.empty());
}

}  // namespace wick::test
