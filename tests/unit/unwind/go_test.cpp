#include <elf.h>

#include <cstring>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "binary.hpp"
#include "elf/eh_frame_program.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using unwind::x86_64::Operation;

std::vector<std::string> go_toolchains() {
  const std::string found = Scratch().run(
      "for go in /usr/bin/go $(command -v go); do readlink -e $go || true; done | sort -u");
  const auto paths = split(trim(found), '\n');
  return {paths.begin(), paths.end()};
}

// Leaves "full", with symbols and DWARF, and its twin "stripped".
void build_go(const Scratch& scratch, const std::string& go, const std::string& mode, bool with_c) {
  scratch.run("cp " + unwind_programs + "*.go .");
  scratch.run(fmt::format(
      "env -u GOROOT {} build -buildmode={} -ldflags=-compressdwarf=false -o full inlined.go {} && "
      "strip -o stripped full",
      go, mode, with_c ? "with_c.go" : ""));
}

std::map<std::string, elf::GoFunction> go_functions(const Binary& binary) {
  const auto table = elf::GoTable::open(binary.file()).value();
  elf::PagedReader reader(binary.file(), 1 << 30);
  std::map<std::string, elf::GoFunction> functions;
  table.for_each_function(reader, 0, UINT64_MAX, [&](const elf::GoFunction& function) {
    functions.try_emplace(table.name_of(reader, function), function);
  });
  return functions;
}

// As lld writes a PIE: zeros wherever the loader will put a pointer.
std::string without_applied_relocations(const std::string& path) {
  std::string bytes = must(read_file(path, 1 << 28));
  const Binary binary(path);
  for (const elf::Section& table : binary.file().sections()) {
    for (uint64_t at = 0; table.type == SHT_RELA && at < table.size; at += sizeof(Elf64_Rela)) {
      Elf64_Rela entry{};
      std::memcpy(&entry, &bytes.at(table.offset + at), sizeof(entry));
      const auto offset = binary.file().offset_of(entry.r_offset);
      if (offset) bytes.replace(static_cast<size_t>(*offset), 8, 8, '\0');
    }
  }
  return bytes;
}

// One line for each address, with its frames innermost first.
std::vector<std::string> frames_by_dwarf(const Scratch& scratch,
                                         const std::vector<elf::Address>& addresses) {
  std::string input;
  for (const elf::Address address : addresses) input += fmt::format("{:#x}\n", address);
  scratch.write("addresses", input);
  const std::string output = scratch.run("llvm-addr2line-19 -aifs -e full <addresses");
  std::vector<std::string> stacks;
  for (const std::string_view line : split(trim(output), '\n')) {
    if (line.starts_with("0x")) {
      stacks.emplace_back();
    } else {
      stacks.back() += std::string(line) + " ";
    }
  }
  return stacks;
}

void check_frames(const Scratch& scratch, const std::string& path) {
  const Binary binary(path);
  const auto functions = go_functions(binary);
  std::vector<elf::Address> addresses;
  for (const char* name : {"main.outer", "runtime.main", "runtime.newstack", "runtime.scanblock"}) {
    for (const auto& one :
         binary.instructions({functions.at(name).entry, functions.at(name).end})) {
      if (one.operation != Operation::Trap) addresses.push_back(one.address);
    }
  }
  const auto expected = frames_by_dwarf(scratch, addresses);
  REQUIRE(expected.size() == addresses.size());
  auto table = elf::GoTable::open(binary.file()).value();
  size_t deepest = 0;
  std::vector<std::string> differences;
  for (size_t index = 0; index < addresses.size(); ++index) {
    const auto frames = table.frames_at(addresses[index]);
    std::string text;
    for (const auto& [name, file, line, start_line] : frames) {
      text += fmt::format("{} {}:{} ", name, base_name(file), line);
    }
    if (text != expected[index]) differences.push_back(text + "| " + expected[index]);
    deepest = std::max(deepest, frames.size());
  }
  CHECK_THAT(differences, Catch::Equals(std::vector<std::string>()));
  CHECK(deepest >= 3);
  CHECK(table.frames_at(0).empty());
}

// Go's linker writes .debug_frame from the same deltas, with no word of rbp or of other stacks.
void check_deltas(const Binary& full, Binary& stripped) {
  size_t compared = 0;
  std::vector<std::string> differences;
  elf::EhFrame frames(full.file(), elf::CfiSection::DebugFrame);
  frames.for_each(0, UINT64_MAX, [&](const elf::Fde& fde) {
    elf::run_frame_program(fde, {7, 6, 3}, [&](elf::Address at, elf::Address, const auto& state) {
      const wick_rule rule = stripped.rule_at(at);
      if (rule.kind == WICK_RULE_ROOT || rule.kind == WICK_RULE_SIGNAL ||
          rule.kind == WICK_RULE_GO_MORESTACK || rule.cfa_register == 6)
        return;
      ++compared;
      if (rule.kind == WICK_RULE_REGISTER && rule.cfa_offset == state.cfa_offset) return;
      differences.push_back(fmt::format("{:x} {}: {}, not {}", at,
                                        elf::GoTable::open(full.file())->frames_at(at).back().name,
                                        describe(rule), state.cfa_offset));
    });
  });
  CHECK(compared > 3000);
  CHECK_THAT(differences, Catch::Equals(std::vector<std::string>()));
}

TEST_CASE("Go's table gives the frames and deltas that DWARF gives") {
  const std::string go = GENERATE(from_range(go_toolchains()));
  const auto [mode, with_c] = GENERATE(table<std::string, bool>(
      {{"exe", false}, {"pie", false}, {"exe", true}, {"pie", true}, {"c-shared", true}}));
  CAPTURE(go, mode, with_c);
  const Scratch scratch;
  build_go(scratch, go, mode, with_c);
  Binary stripped(scratch.path("stripped"));
  REQUIRE(stripped.builder().is_go());
  const Binary full(scratch.path("full"));
  check_frames(scratch, scratch.path("stripped"));
  check_deltas(full, stripped);
  if (with_c) CHECK(describe(stripped.rule_at(full.symbols().at("twice"))) == "rsp+8");
  // Before Go 1.18 each function has pointers of its own, which Wick does not relocate.
  if (mode == "pie" && elf::GoTable::open(full.file())->format() != elf::GoFormat::Go116) {
    check_frames(scratch,
                 scratch.write("lld", without_applied_relocations(scratch.path("stripped"))));
  } else if (mode == "exe") {
    check_frames(scratch, scratch.write("bare", without_sections(scratch.path("stripped"))));
  }
}

TEST_CASE("the Go runtime's special functions have their rules") {
  const std::string go = GENERATE(from_range(go_toolchains()));
  CAPTURE(go);
  const Scratch scratch;
  build_go(scratch, go, "exe", true);
  Binary binary(scratch.path("stripped"));
  const auto functions = go_functions(binary);
  const auto symbols = Binary(scratch.path("full")).symbols();
  const auto entry_of = [&](const std::string& name) {
    return symbols.contains(name + ".abi0") ? symbols.at(name + ".abi0") : symbols.at(name);
  };
  const auto table = elf::GoTable::open(binary.file()).value();
  const auto rules_at_calls = [&](const std::string& name) {
    elf::PagedReader reader(binary.file(), 1 << 20);
    const auto function = table.function_at(reader, entry_of(name)).value();
    std::set<std::string> rules;
    for (const auto& one : binary.instructions({function.entry, function.end})) {
      if (one.operation == Operation::Call) rules.insert(describe(binary.rule_at(one.next() - 1)));
    }
    return rules;
  };
  using Rules = std::set<std::string>;
  // Go 1.21 gave the functions that switch stacks a frame of their own.
  const bool framed = binary.rule_at(entry_of("runtime.systemstack") + 1).cfa_offset == 16;
  const std::string home = framed ? "rsp+16 fp-16 aux=lost" : "rsp+8 aux=lost";
  const std::string cgocall = framed ? "cgocall " + home : "cgocall rsp+8 arg+40 aux=lost";
  const std::string by_fp = "rbp+16 fp-16 aux=lost";

  for (const char* name :
       {"runtime.goexit", "runtime.mstart", "runtime.rt0_go", "runtime.mcall", "runtime.clone"}) {
    CHECK(rules_at_calls(name) == Rules{"root"});
  }
  CHECK(describe(binary.rule_at(entry_of("runtime.goexit"))) == "root");
  CHECK(describe(binary.rule_at(entry_of("runtime.mcall"))) == "rsp+8 aux=lost");
  // Its last call reports a fatal error, and there Go's own table shows no frame.
  CHECK(rules_at_calls("runtime.systemstack") ==
        Rules{home, "systemstack " + home, "rsp+8 aux=lost"});
  CHECK(rules_at_calls("runtime.asmcgocall") == Rules{home, cgocall});
  CHECK(rules_at_calls("runtime.morestack") ==
        Rules{"rsp+8 aux=lost", "morestack rsp+0 fp=lost aux=lost"});
  CHECK(rules_at_calls("runtime.nanotime1") == Rules{by_fp});
  CHECK(rules_at_calls("runtime.cgocallback").contains(by_fp));
  CHECK(rules_at_calls("runtime.sigtramp") == Rules{"rsp+80 fp-16 aux=lost"});
  for (const char* name : {"runtime.asyncPreempt", "runtime.sigpanic", "runtime.debugCallV2"}) {
    CHECK(describe(binary.rule_at(entry_of(name))) == "rsp+8 aux=lost interrupted");
  }
  const auto sigreturn = functions.lower_bound("runtime.sigreturn");
  CHECK(describe(binary.rule_at(sigreturn->second.entry - 1)) == "signal");
}

}  // namespace
}  // namespace wick::test
