#include <algorithm>

#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "formats/spelling/folded.hpp"
#include "subject.hpp"

namespace wick::test {
namespace {

// Outermost first, with mangled names.
std::vector<Frames> ask_reference(const std::string& tool, const std::string& path,
                                  const Addresses& addresses) {
  const Scratch scratch;
  std::string input;
  for (const auto address : addresses) input += fmt::format("{:#x}\n", address);
  scratch.write("addresses", input);
  const std::string output = scratch.run(fmt::format("{} -aif -e {} <addresses", tool, path));
  const auto lines = split(trim(output), '\n');
  std::vector<Frames> answers;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (lines[index].starts_with("0x")) {
      answers.emplace_back();
      continue;
    }
    const std::string_view name = lines[index++];
    const std::string_view place = lines[index].substr(0, lines[index].find(" (discriminator"));
    const size_t colon = place.rfind(':');
    answers.back().insert(answers.back().begin(),
                          {std::string(name), std::string(place.substr(0, colon)),
                           parse_integer<uint32_t>(place.substr(colon + 1)).value_or(0)});
  }
  REQUIRE(answers.size() == addresses.size());
  return answers;
}

// Where there is no linkage name, the references give a bare name and we give a qualified one.
bool same_function(const std::string& ours, const std::string& theirs) {
  const std::string name = debuginfo::display_name(theirs);
  if (ours == name || ours == theirs) return true;
  if (theirs.starts_with("_Z") || theirs.starts_with("_R")) return false;
  const std::string bare = name.substr(0, name.find('<'));
  // glibc gives its functions internal linkage names.
  if (bare.starts_with("__GI_")) return true;
  return ours == bare || ours.find("::" + bare) != std::string::npos;
}

bool same_frames(const Frames& ours, const Frames& theirs) {
  // An address between functions has no line, and the references give it a neighbour's name.
  if (theirs.size() == 1 && theirs[0].line == 0) return ours.size() == 1 && ours[0].line == 0;
  // Rust merges functions that have the same code, and the references pick any one of them.
  if (const std::string& all = ours[0].name; formats::spelling::is_folded(all)) {
    return theirs[0].file.ends_with(".rs") &&
           (all.find(debuginfo::display_name(theirs[0].name)) != std::string::npos ||
            all.find(" more [") != std::string::npos);
  }
  if (ours.size() != theirs.size()) return false;
  for (size_t index = 0; index < ours.size(); ++index) {
    const auto [name, file, line] =
        std::tie(theirs[index].name, theirs[index].file, theirs[index].line);
    // The outermost function may go by any of its aliases, which the symbol tests cover.
    if (index > 0 && !same_function(ours[index].name, name)) return false;
    if (ours[index].line != line) return false;
    // The references repeat a relative compilation directory.
    if (line != 0 && (ours[index].file.empty() || !file.ends_with(ours[index].file))) return false;
  }
  return true;
}

std::string describe(const Frames& frames) {
  std::string text;
  for (const SourceFrame& frame : frames)
    text += fmt::format("  {} {}:{}\n", frame.name, frame.file, frame.line);
  return text;
}

// binutils 2.40 misreads some DWARF 5, so LLVM's tool settles the cases where we differ from it.
void check_agreement(const std::string& path, size_t count) {
  const Addresses addresses = spread_over_text(path, count);
  const auto ours = Subject(path).frames(addresses);
  const auto gnu = ask_reference("addr2line", path, addresses);
  const auto llvm = ask_reference("llvm-addr2line-19", path, addresses);
  size_t with_gnu = 0;
  size_t with_neither = 0;
  for (size_t index = 0; index < addresses.size(); ++index) {
    if (same_frames(ours[index], gnu[index])) {
      ++with_gnu;
    } else if (!same_frames(ours[index], llvm[index]) && ++with_neither <= 3) {
      UNSCOPED_INFO(fmt::format("{:#x}, ours:\n{}binutils:\n{}LLVM:\n{}", addresses[index],
                                describe(ours[index]), describe(gnu[index]),
                                describe(llvm[index])));
    }
  }
  INFO(fmt::format("agreement: {} addresses, {} as binutils, {} as neither", addresses.size(),
                   with_gnu, with_neither));
  CHECK(with_neither == 0);
  CHECK(std::ranges::any_of(ours, [](const Frames& frames) { return frames.size() > 1; }));
}

}  // namespace

TEST_CASE("the C library's lines and inlined frames agree with addr2line") {
  const std::string libc(trim(Scratch().run("realpath $(gcc -print-file-name=libc.so.6)")));
  check_agreement(libc, 5000);
}

TEST_CASE("C++ agrees with addr2line, and inlined functions have qualified names") {
  const std::string compiler =
      GENERATE("g++ -gdwarf-4", "g++ -gdwarf-5 -gz=zlib", "g++ -g -flto", "clang++-19 -gdwarf-4",
               "clang++-19 -gdwarf-5 -ffunction-sections -Wl,--gc-sections");
  INFO(compiler);
  const Scratch scratch;
  scratch.run(fmt::format("{} -O2 {} -o table", compiler, program("table.cpp")));
  const std::string path = scratch.path("table");
  check_agreement(path, 2000);
  CHECK(Subject(path)
            .stacks(bytes_of(path, "_ZN2db5Table4scanEj"))
            .contains("db::Table::scan;db::Table::each;db::Table::scan::{lambda}::operator();"
                      "db::(anonymous namespace)::Mixer::mix"));
}

TEST_CASE("Rust agrees with addr2line in both manglings") {
  const std::string compiler = GENERATE("/usr/bin/rustc", "rustc -C symbol-mangling-version=v0");
  INFO(compiler);
  const Scratch scratch;
  scratch.run(fmt::format("{} -O -g {} -o ledger", compiler, program("ledger.rs")));
  const std::string path = scratch.path("ledger");
  check_agreement(path, 1500);
  const auto stacks = Subject(path).stacks(bytes_of(path, "4Book5total"));
  CHECK(std::ranges::any_of(stacks, [](const std::string& stack) {
    return stack.starts_with("ledger::ledger::Book::total;") &&
           stack.ends_with(";ledger::ledger::Book::weigh");
  }));
}

TEST_CASE("every kind of compression gives the same frames") {
  const std::string method = GENERATE("zlib", "zlib-gnu", "zstd");
  const Scratch scratch;
  scratch.run(
      fmt::format("gcc -O2 -g -include stdio.h -fno-eliminate-unused-debug-types -shared "
                  "-fPIC {} -o plain && objcopy --compress-debug-sections={} plain packed",
                  program("library.c"), method));
  const Addresses addresses = bytes_of(scratch.path("plain"), "neighbour");
  const Subject packed(scratch.path("packed"));
  REQUIRE(packed.file().size() < Subject(scratch.path("plain")).file().size());
  CHECK(packed.stacks(addresses).contains("neighbour;stir"));
  CHECK(packed.frames(addresses) == Subject(scratch.path("plain")).frames(addresses));
}

TEST_CASE("a function that the linker discarded lends nothing to live code") {
  const Scratch scratch;
  std::string source = "volatile int v;\nint main(void) { return v; }\nvoid unused(void) {\n";
  for (int line = 0; line < 1000; ++line) source += "v += 3;\n";
  scratch.write("gc.c", source + "}\n");
  scratch.run("gcc -O1 -g -ffunction-sections -Wl,--gc-sections gc.c -o gc");
  for (const Frames& frames :
       Subject(scratch.path("gc")).frames(bytes_of(scratch.path("gc"), "main"))) {
    REQUIRE(frames.size() == 1);
    CHECK(frames[0].name == "main");
    CHECK(frames[0].line <= 2);
  }
}

TEST_CASE("Go has lines and inlined frames even when stripped, and its C half has DWARF's") {
  const Scratch scratch;
  scratch.run(fmt::format("go build -o cart {} && strip cart -o bare", program("cart.go")));
  const std::string path = scratch.path("cart");
  const Addresses total = bytes_of(path, "main.(*cart).total");
  const Subject bare(scratch.path("bare"));
  CHECK(bare.stacks(total) ==
        std::set<std::string>{"main.(*cart).total", "main.(*cart).total;main.taxed"});
  CHECK(bare.frames(total)[0][0].file == program("cart.go"));
  CHECK(bare.frames(total)[0][0].line >= 17);
  CHECK(Subject(path).stacks(bytes_of(path, "c_spin")).contains("c_spin;c_inner"));
}

}  // namespace wick::test
