#include "golang/layout.hpp"

#include <elf.h>

#include <algorithm>
#include <map>

#include "elf/go_build.hpp"
#include "golang/loads.hpp"

namespace wick::golang {
namespace {

constexpr uint64_t layout_read_budget = 64 << 20;
constexpr uint64_t runtime_search_bytes = 4 << 20;
constexpr size_t max_runtime_functions = 8192;
constexpr size_t max_anchor_name = 32;
constexpr uint64_t max_anchor_bytes = 4096;
constexpr uint64_t max_goroutine_bytes = 1024;

// Short functions of the runtime, each of which touches little but what Wick wants.
class Anchors {
 public:
  using Names = std::initializer_list<std::string_view>;

  Anchors(const elf::ElfFile& file, const elf::GoTable& table) : file_(file) {
    elf::PagedReader reader(file, layout_read_budget);
    // The linker keeps a package's functions together, and puts the runtime's near the start.
    const elf::Address text = table.text();
    table.for_each_function(reader, text, text + runtime_search_bytes,
                            [&](const elf::GoFunction& function) {
                              add(table.name_of(reader, function), {function.entry, function.end});
                            });
  }

  bool has(std::string_view name) const { return functions_.contains(name); }

  // The variables of the first of these functions that loads just so many. Which functions exist
  // depends on what the compiler inlined.
  std::optional<std::vector<elf::Address>> variables(Names names, size_t count) const {
    for (const std::string_view name : names) {
      auto [globals, calls, field] = loads(name);
      for (const Loads::Call& call : calls) {
        if (call.function == atomic_load_) globals.push_back(call.argument);
      }
      std::erase_if(globals, [this](elf::Address address) { return !is_variable(address); });
      if (globals.size() == count) return globals;
    }
    return std::nullopt;
  }

  Loads loads(std::string_view name) const {
    const auto found = functions_.find(name);
    if (found == functions_.end()) return {};
    const unwind::Range range = found->second;
    const auto offset = file_.offset_of(range.begin);
    if (!offset) return {};
    const auto bytes = file_.read(static_cast<uint64_t>(*offset), range.size(), max_anchor_bytes);
    return bytes ? loads_of(file_.machine(), {range.begin, *bytes}) : Loads{};
  }

 private:
  void add(std::string_view name, unwind::Range range) {
    constexpr std::string_view package = "runtime.";
    if (name.ends_with("/atomic.(*UnsafePointer).Load")) atomic_load_ = range.begin;
    if (!name.starts_with(package) || name.size() > max_anchor_name) return;
    if (functions_.size() < max_runtime_functions) {
      functions_.emplace(name.substr(package.size()), range);
    }
  }

  bool is_variable(elf::Address address) const {
    return std::ranges::any_of(file_.segments(), [address](const elf::Segment& segment) {
      return segment.type == PT_LOAD && (segment.flags & PF_W) != 0 &&
             address - segment.address < segment.memory_size;
    });
  }

  const elf::ElfFile& file_;
  std::map<std::string, unwind::Range, std::less<>> functions_;
  elf::Address atomic_load_ = 0;  // a function of its own only in a build for a debugger
};

std::optional<GoroutineLayout> find_goroutines(const Anchors& anchors, int release) {
  const auto all = anchors.variables({"atomicAllG", "forEachGRace"}, 2);
  // These two fields move even between patch releases. One pointer lies between them.
  const auto creator = anchors.loads("printcreatedby").first_field;
  const auto start = anchors.loads("isSystemGoroutine").first_field;
  if (!all || !creator || !start || *start != *creator + 16) return std::nullopt;
  // Go 1.23 added g.syscallbp, and Go 1.25 dropped gobuf.ret.
  const uint64_t added = release >= 23 ? 8 : 0;
  const uint64_t dropped = release >= 25 ? 8 : 0;
  const GoroutineLayout layout{.count = (*all)[0],
                               .array = (*all)[1],
                               .saved_link = 96 - dropped,
                               .syscall_sp = 112 - dropped,
                               .status = 144 + added - dropped,
                               .creator = *creator,
                               .start = *start};
  if (layout.creator <= layout.status || layout.creator > max_goroutine_bytes) return std::nullopt;
  return layout;
}

std::optional<HeapLayout> find_heap(const Anchors& anchors, int release) {
  const auto buckets = anchors.variables({"mProf_FlushLocked", "mProf_Flush"}, 1);
  const auto rate = anchors.variables({"nextSample", "allocmcache"}, 1);
  if (!buckets || !rate) return std::nullopt;
  // Nothing in memory can tell the rate from another number, so a second function must agree.
  if (!anchors.has("nextSample") &&
      std::ranges::count(anchors.loads("profilealloc").globals, rate->front()) == 0) {
    return std::nullopt;
  }
  return HeapLayout{.buckets = buckets->front(),
                    .rate = rate->front(),
                    .counts_bytes = release < 27,
                    .has_reader = anchors.has("MemProfile") || anchors.has("memProfileInternal")};
}

}  // namespace

bool Layout::is_sound() const {
  if (!goroutines) return true;
  const GoroutineLayout& g = *goroutines;
  return g.start <= max_goroutine_bytes + 16 &&
         std::max({g.saved_link, g.syscall_sp, g.status, g.creator}) < g.start;
}

Result<Layout> find_layout(const elf::ElfFile& file, const elf::GoTable& table) {
  const auto info = elf::find_go_build(file);
  const auto release = info ? elf::parse_go_release(info->version) : std::nullopt;
  if (table.format() == elf::GoFormat::Go116 || (release && *release < oldest_release)) {
    return fail(ErrorKind::Invalid, "it was built with a Go older than 1.{}; use a newer one",
                oldest_release);
  }
  if (!info || !release) {
    return fail(ErrorKind::Invalid, "its executable does not say which version of Go built it");
  }
  const Anchors anchors(file, table);
  return Layout{.release = *release,
                .has_link_register = file.machine() == EM_AARCH64,
                .build_info = info->address,
                .goroutines = find_goroutines(anchors, *release),
                .heap = find_heap(anchors, *release)};
}

Failure unfamiliar(const Layout& layout, std::string_view what) {
  if (layout.is_known()) {
    return fail(ErrorKind::Invalid, "its {} is not laid out as in a standard Go 1.{}", what,
                layout.release);
  }
  return fail(ErrorKind::Invalid,
              "the {} of Go 1.{} is not laid out as in 1.{}, the newest that this Wick knows; "
              "upgrade Wick",
              what, layout.release, newest_known_release);
}

}  // namespace wick::golang
