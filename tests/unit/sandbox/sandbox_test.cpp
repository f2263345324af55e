#include <fcntl.h>

#include "sandbox/reader.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using namespace sandbox;

std::string first_bytes(Files files, uint32_t count) {
  return read_all(files[0], 100).value_or("").substr(0, count);
}

bool opens_a_file(Files /*files*/) {
  return open_file("/dev/null", O_RDONLY).has_value();
}

bool crash(Files /*files*/) {
  __builtin_trap();
}

std::vector<uint8_t> too_much(Files /*files*/, uint64_t bytes) {
  return {std::vector<uint8_t>(bytes, 1).back()};
}

// The inode that the path leads to, or 0.
Result<uint64_t> walk_to(Opener& opener, const std::string& path) {
  const auto found = opener.locate(opener.handle(0), opener.handle(1), path);
  return found ? TRY(cached_status(found->get())).identity.inode : 0;
}

}  // namespace

TEST_CASE("a parser reads what it is given, opens nothing, and is replaced when it dies") {
  const Scratch scratch;
  scratch.write("secret", "hello");
  scratch.run("chmod 0 secret");
  const Fd handle = must(open_file(scratch.path("secret"), O_PATH));
  Reader reader(std::make_shared<Sandbox>(), {{"wick-parser", 32 << 20}});
  CHECK(must(reader.run(in_parser<first_bytes>({handle.get()}, 4))) == "hell");
  CHECK_FALSE(must(reader.run(in_parser<opens_a_file>({}))));
  CHECK(reader.run(in_parser<crash>({})).error().kind == ErrorKind::Invalid);
  CHECK(reader.run(in_parser<too_much>({}, 1 << 20)));
  CHECK(reader.run(in_parser<too_much>({}, 40 << 20)).error().kind == ErrorKind::Invalid);
  CHECK(must(reader.run(in_parser<first_bytes>({handle.get()}, 9))) == "hello");
}

TEST_CASE("an opener resolves a path as the kernel does in a chroot") {
  const Scratch scratch;
  scratch.write("outside", "");
  scratch.write("root/a/b/file", "");
  scratch.run(
      "cd root && ln -s /a/b absolute && ln -s ../a/./b//file a/relative && ln -s loop loop && "
      "ln -s ../../outside a/escape && ln -s absolute/.. twice");
  const Fd root = must(open_file(scratch.path("root"), O_PATH));
  const Fd cwd = must(open_file(scratch.path("root/a/b"), O_PATH));
  Reader reader(std::make_shared<Sandbox>());
  const auto walk = [&](const std::string& path) {
    return must(reader.run(in_opener<walk_to>({root.get(), cwd.get()}, path)));
  };
  const uint64_t file =
      must(identify(must(open_regular(scratch.path("root/a/b/file"))).get())).inode;
  for (const char* path : {"/a/b/file", "file", "../b/file", "../../../../a/b/file",
                           "/../a/relative", "/absolute/file", "/twice/b/file"}) {
    CAPTURE(path);
    CHECK(walk(path) == file);
  }
  for (const char* path : {"/loop", "/a/escape", "../../../outside", "file/more", "/missing"}) {
    CAPTURE(path);
    CHECK(walk(path) == 0);
  }
}

TEST_CASE("a reply is believed only as far as its bytes go") {
  using Value = std::vector<std::optional<std::string>>;
  const Value value = {"one", std::nullopt, ""};
  const std::string bytes = encode(value);
  CHECK(must(decode<Value>(bytes)) == value);
  for (size_t size = 0; size < bytes.size(); ++size)
    CHECK_FALSE(decode<Value>(bytes.substr(0, size)));
  CHECK_FALSE(decode<Value>(bytes + 'x'));
  CHECK_FALSE(decode<Value>(encode(UINT32_MAX)));
  CHECK_FALSE(decode<std::string>(encode(UINT32_MAX)));
  const Result<bool> noisy = fail(ErrorKind::Failed, "\x1b[2J{}", std::string(9999, 'x'));
  const std::string message = must(decode<Result<bool>>(encode(noisy))).error().message;
  CHECK(message.size() == 1024);
  CHECK(message.find('\x1b') == std::string::npos);
}

}  // namespace wick::test
