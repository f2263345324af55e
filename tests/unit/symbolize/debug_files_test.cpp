#include "subject.hpp"

namespace wick::test {
namespace {

// A container's root, in which /app/lib.so is stripped and links to lib.debug, which is not there.
struct Container {
  explicit Container(const std::string& flags)
      : neighbour(bytes_of(build_library(scratch, "full.so", flags), "neighbour")),
        id(Subject(scratch.path("full.so")).file().build_id()) {
    scratch.run(
        "mkdir -p root/app && objcopy --only-keep-debug full.so lib.debug && "
        "objcopy -S --add-gnu-debuglink=lib.debug full.so root/app/lib.so");
  }

  void install(const std::string& file, const std::string& place) const {
    scratch.run(fmt::format("install -D {} root{}", file, place));
  }
  std::string by_id() const {
    return fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
  }
  std::set<std::string> stacks() const {
    return Subject("/app/lib.so", scratch.path("root")).stacks(neighbour);
  }
  bool unnamed() const { return stacks() == std::set{fmt::format("lib.so+{:#x}", neighbour[0])}; }

  Scratch scratch;
  Addresses neighbour;
  std::string id;
};

}  // namespace

TEST_CASE("a debug file is found by build id in the target's root") {
  const Container container("-Wl,--build-id");
  CHECK(container.unnamed());
  container.install("lib.debug", container.by_id());
  CHECK(container.stacks().contains("neighbour;stir"));
}

TEST_CASE("a debug file that is installed later gives its names to code that stays in use") {
  const Container container("-Wl,--build-id");
  const Subject subject("/app/lib.so", container.scratch.path("root"));
  const auto symbolizer = must(symbolize::NativeSymbolizer::create(
      std::make_shared<sandbox::Sandbox>(), std::chrono::minutes(2)));
  CHECK_FALSE(subject.stacks(*symbolizer, container.neighbour).contains("neighbour;stir"));
  container.install("lib.debug", container.by_id());
  symbolizer->end_window(steady_now() + std::chrono::seconds(20));
  CHECK(subject.stacks(*symbolizer, container.neighbour).contains("neighbour;stir"));

  const uint64_t asked = symbolizer->counters().asked;
  container.scratch.run("rm root" + container.by_id());
  symbolizer->end_window(steady_now() + std::chrono::seconds(40));
  CHECK(subject.stacks(*symbolizer, container.neighbour).contains("neighbour;stir"));
  CHECK(symbolizer->counters().asked == asked);
}

TEST_CASE("a debug link is followed, and only to the file that it means") {
  const std::string flags = GENERATE("-Wl,--build-id", "-Wl,--build-id=none");
  const Container container(flags);
  build_library(container.scratch, "other.so", flags + " -Dneighbour=impostor");
  container.install("other.so", "/app/lib.debug");
  CHECK(container.unnamed());
  for (const std::string place : {"/usr/lib/debug/app/", "/app/.debug/", "/app/"}) {
    container.install("lib.debug", place + "lib.debug");
    CHECK(container.stacks().contains("neighbour;stir"));
    container.scratch.run("rm root" + place + "lib.debug");
  }
}

TEST_CASE("a debug file cannot be a FIFO or a link out of the root") {
  const Container container("-Wl,--build-id");
  container.scratch.run(
      "mkfifo root/app/lib.debug && mkdir root/app/.debug && "
      "ln -s $PWD/lib.debug root/app/.debug/lib.debug");
  CHECK(container.unnamed());
}

TEST_CASE("MiniDebugInfo names local functions, unless it inflates past the limit") {
  const Container container("-Wl,--build-id");
  const std::string embed =
      "xz -0 -f mini && objcopy -S --add-section .gnu_debugdata=mini.xz "
      "full.so root/app/lib.so";
  container.scratch.run("objcopy -g lib.debug mini && " + embed);
  CHECK(container.stacks() == std::set<std::string>{"neighbour"});
  container.scratch.run("objcopy -g lib.debug mini && truncate -s 33M mini && " + embed);
  CHECK(container.unnamed());
}

TEST_CASE("a dwz file is read from the target's root and never from the host") {
  const Scratch scratch;
  const Addresses neighbour = bytes_of(build_library(scratch, "a.so"), "neighbour");
  build_library(scratch, "b.so", "-Dbare=other");
  const std::string shared = scratch.path("shared.debug");
  scratch.run("dwz -m " + shared + " a.so b.so && install -D a.so root/a.so && chmod -R a+rX .");
  const Subject subject("/a.so", scratch.path("root"));
  CHECK(subject.stacks(neighbour) == std::set<std::string>{"neighbour"});
  scratch.run("install -D shared.debug root" + shared);
  CHECK(subject.stacks(neighbour).contains("neighbour;stir"));
}

}  // namespace wick::test
