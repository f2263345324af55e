#include "runtime/beam/beam.hpp"

#include "runtime/beam/layout.h"
#include "runtime/beam/modules.hpp"
#include "runtime/file_facts.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::beam {
namespace {

class Machine : public Instance {
 public:
  Machine(const Process& process, Tables tables)
      : layout_{.kind = WICK_RUNTIME_BEAM, .base = process.base}, modules_(process, tables) {}

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(FrameKind::Beam));
    const auto add = [&](uint64_t word) {
      const uint64_t frame =
          modules_.name(word & WICK_CHAIN_VALUE_MASK, stack.taken, names).value_or(unnamed_);
      if (frame != Modules::hidden) frames.push_back(frame);
    };
    frames.insert(frames.end(), stack.frames.begin(), stack.frames.end());
    if (frames.empty() || frames.back() >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_RUNTIME) return;
    modules_.catch_up(stack.taken);
    const uint64_t innermost = frames.back();
    frames.pop_back();
    add(innermost);
    // The kernel can find the top of the stack only if it has got as far as the JIT's code.
    if (stack.first_late_word < stack.frames.size() && stack.frames.size() > 1) {
      status = WICK_WALK_NEEDS_TABLE;
    } else {
      for (const uint64_t word : stack.chain) add(word);
      // A process always has a frame to end in. With none, the walker was not loaded yet.
      const bool is_missing = stack.chain.empty() && stack.first_late_word < stack.frames.size();
      status = is_missing ? WICK_WALK_NEEDS_TABLE : stack.chain_status;
    }
    if (frames.empty()) frames.push_back(unnamed_);
  }

  void forget_names() override {
    unnamed_ = 0;
    modules_.forget_words();
  }

 private:
  wick_runtime layout_;
  Modules modules_;
  uint64_t unnamed_ = 0;
};

class BeamImage : public Image {
 public:
  explicit BeamImage(Result<wick_span> data) : data_(std::move(data)) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_BEAM; }
  std::string_view label() const override { return "beam"; }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!data_) return Failure(data_.error());
    if (!tables_) tables_ = find_tables(process, *data_);
    if (!tables_) return fail(ErrorKind::Unavailable, "its Erlang has no code that Wick can find");
    return std::make_unique<Machine>(process, *tables_);
  }

 private:
  Result<wick_span> data_;
  std::optional<Tables> tables_;
};

Result<wick_span> describe_build(const elf::ElfFile& file, const elf::Exports& exports) {
  // From OTP 29 it exports neither.
  const auto release = read_exported<std::array<char, 2>>(file, exports, "etp_otp_release");
  if (release && std::string_view(release->data(), release->size()) < "25")
    return fail(ErrorKind::Failed, "its Erlang is older than OTP 25; move to 25 or later");
  if (read_exported<int>(file, exports, "etp_beamasm") == 0)
    return fail(ErrorKind::Failed, "its Erlang was built without the JIT, which Wick needs");
  return find_data(file);
}

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  if (!exports.find("enif_make_atom") || !exports.find("driver_alloc")) return std::nullopt;
  return sandbox::encode(describe_build(file, exports));
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  auto data = sandbox::decode<Result<wick_span>>(facts);
  return data ? std::make_shared<BeamImage>(std::move(*data)) : nullptr;
}

}  // namespace wick::runtime::beam
