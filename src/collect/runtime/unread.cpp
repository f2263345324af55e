#include "runtime/unread.hpp"

#include <elf.h>

#include <algorithm>

#include "elf/exports.hpp"

namespace wick::runtime::unread {
namespace {

bool has_text(const elf::ElfFile& file, uint64_t offset, uint64_t size, std::string_view text) {
  constexpr uint64_t most_bytes = 4096;
  const auto bytes = file.read(offset, std::min(size, most_bytes), most_bytes);
  return bytes && !std::ranges::search(*bytes, text).empty();
}

bool is_pypy(const elf::ElfFile& /*file*/, const elf::Exports& exports) {
  return exports.find("pypy_main_startup").has_value();
}

bool is_openj9(const elf::ElfFile& /*file*/, const elf::Exports& exports) {
  return exports.find("J9_CreateJavaVM").has_value();
}

bool hosts_node_addons(const elf::ElfFile& /*file*/, const elf::Exports& exports) {
  return exports.find("napi_create_function") && exports.find("napi_get_uv_event_loop");
}

// JavaScriptCore's section.
bool is_bun(const elf::ElfFile& file, const elf::Exports& exports) {
  return hosts_node_addons(file, exports) && file.section("__DATA,__wtf_config") != nullptr;
}

bool is_deno(const elf::ElfFile& file, const elf::Exports& exports) {
  const elf::Section* compilers = file.section(".comment");
  return hosts_node_addons(file, exports) && compilers != nullptr &&
         has_text(file, compilers->offset, compilers->size, "rustc");
}

// Its mark follows the program headers.
bool is_packed(const elf::ElfFile& file, const elf::Exports& /*exports*/) {
  const uint64_t headers = sizeof(Elf64_Ehdr) + file.segments().size() * sizeof(Elf64_Phdr);
  return file.sections().empty() && has_text(file, headers, 64, "UPX!");
}

struct Unread {
  bool (*is_in)(const elf::ElfFile&, const elf::Exports&);
  std::string_view reason;  // with a remedy only if a test shows that it works
};

constexpr auto unread_runtimes = std::to_array<Unread>({
    {is_pypy, "it runs PyPy, which Wick cannot read"},
    {is_openj9, "it runs OpenJ9, which Wick cannot read"},
    {is_bun, "it runs Bun, which Wick cannot read"},
    {is_deno,
     "it runs Deno, which Wick cannot read; for a perf map, start it with "
     "--v8-flags=--perf-basic-prof,--interpreted-frames-native-stack"},
    {hosts_node_addons, "it runs JavaScript in an engine that does not describe itself"},
    {is_packed, "it is packed with UPX, which hides its symbols; unpack it with `upx -d`"},
});

class UnreadImage : public Image {
 public:
  explicit UnreadImage(std::string_view reason) : reason_(reason) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_UNREADABLE; }
  std::string_view label() const override { return ""; }

  Result<std::unique_ptr<Instance>> attach(const Process& /*process*/) override {
    return fail(ErrorKind::Failed, "{}", reason_);
  }

 private:
  std::string_view reason_;
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  for (const Unread& each : unread_runtimes) {
    if (each.is_in(file, exports)) return std::string(each.reason);
  }
  return std::nullopt;
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  const auto* found = std::ranges::find(unread_runtimes, facts, &Unread::reason);
  return found != unread_runtimes.end() ? std::make_shared<UnreadImage>(found->reason) : nullptr;
}

}  // namespace wick::runtime::unread
