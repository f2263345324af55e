#include "runtime/dotnet/dotnet.hpp"

#include "runtime/dotnet/layout.h"
#include "runtime/dotnet/sites.hpp"

namespace wick::runtime::dotnet {
namespace {

// What the walker has put before a frame.
struct Marker {
  uint64_t address = 0;
  bool is_interrupted = false;
  std::array<uint64_t, WICK_DOTNET_STACK_WORDS> stack{};  // 0 where it was not sent
};

// Leaves `words` at the frame itself.
Marker take_marker(std::span<const uint64_t>& words) {
  constexpr auto slots = std::to_array<size_t>({1, 3, 5, 0, 2, 4, 6, 7, 8});
  Marker marker{words[0] & WICK_RUNTIME_PAYLOAD_MASK};
  size_t count = 0;
  for (; count < slots.size() && words.size() > 4 && wick_frame_words(words[0]) == 4;
       words = words.subspan(4)) {
    for (const uint64_t word : words.subspan(1, 3)) marker.stack.at(slots.at(count++)) = word;
  }
  marker.is_interrupted = count == slots.size();
  return marker;
}

class ManagedProcess : public Instance {
 public:
  ManagedProcess(const Offsets& offsets, const Process& process, PrecompiledSites& precompiled)
      : memory_(process.memory),
        layout_{.kind = WICK_RUNTIME_DOTNET, .base = process.base},
        sites_(offsets, process, precompiled) {}

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& /*status*/) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(FrameKind::Dotnet));
    const Memory::Batch batch(memory_);
    Site callee;
    for (auto words = stack.frames; !words.empty(); words = words.subspan(1)) {
      if (words[0] >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_RUNTIME) {
        frames.push_back(words[0]);
        callee = {};
        continue;
      }
      const Marker marker = take_marker(words);
      const Site site = sites_.find(marker.address, marker.is_interrupted, stack.taken, names);
      if (callee.shape.replaces_loop && site.method == callee.method && !site.shape.replaces_loop) {
        note_replaced({marker.address + 1, site.shape.bytes});
        // It stands where its caller should.
        frames.push_back(unnamed_);
      } else {
        const size_t before = frames.size();
        add_with_skipped_callers(site, marker, stack.taken, names, frames);
        if (site.kind == Site::Kind::Foreign &&
            (frames.size() == before || words[0] >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_FILE)) {
          frames.insert(frames.begin() + static_cast<ptrdiff_t>(before), words[0]);
        }
      }
      callee = site;
    }
  }

  void forget_names() override {
    unnamed_ = 0;
    sites_.forget_words();
  }

 private:
  // A stub is not shown, and has no frame.
  void add_with_skipped_callers(Site site, const Marker& marker, SteadyTime taken, NamePool& names,
                                std::vector<uint64_t>& frames) {
    if (site.kind != Site::Kind::Method && !marker.is_interrupted) {
      // No stub calls anything, so this was a method that has been freed.
      if (site.kind == Site::Kind::Stub) frames.push_back(unnamed_);
      return;
    }
    for (size_t slot = 0;; ++slot) {
      if (site.kind == Site::Kind::Method) frames.push_back(site.word != 0 ? site.word : unnamed_);
      if (site.shape.has_frame_pointer) return;
      slot += site.shape.bytes / 8;
      if (slot >= marker.stack.size() || marker.stack.at(slot) == 0)
        return frames.push_back(unnamed_);
      site = sites_.find(marker.stack.at(slot) - 1, false, taken, names);
      if (site.kind != Site::Kind::Method) return;
    }
  }

  void note_replaced(wick_dotnet_replaced frame) {
    auto& replaced = reinterpret_cast<wick_dotnet_layout*>(layout_.layout)->replaced;
    if (std::ranges::count(replaced, frame.pc, &wick_dotnet_replaced::pc) == 0)
      replaced[replaced_count_++ % WICK_DOTNET_REPLACED] = frame;
  }

  const Memory& memory_;
  wick_runtime layout_;
  Sites sites_;
  size_t replaced_count_ = 0;
  uint64_t unnamed_ = 0;
};

class DotnetImage : public Image {
 public:
  explicit DotnetImage(Result<Offsets> offsets) : offsets_(std::move(offsets)) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_DOTNET; }
  std::string_view label() const override { return "dotnet"; }

  std::optional<wick_runtime> common_layout() const override {
    return offsets_ ? std::optional(wick_runtime{WICK_RUNTIME_DOTNET}) : std::nullopt;
  }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!offsets_) return Failure(offsets_.error());
    return std::make_unique<ManagedProcess>(*offsets_, process, precompiled_);
  }

 private:
  Result<Offsets> offsets_;
  PrecompiledSites precompiled_{24'000};
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const auto offsets = find_offsets(file);
  return offsets ? std::optional(sandbox::encode(*offsets)) : std::nullopt;
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  auto offsets = sandbox::decode<Result<Offsets>>(facts);
  return offsets ? std::make_shared<DotnetImage>(std::move(*offsets)) : nullptr;
}

}  // namespace wick::runtime::dotnet
