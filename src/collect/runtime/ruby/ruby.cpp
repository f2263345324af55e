#include "runtime/ruby/ruby.hpp"

#include "runtime/ruby/method_names.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::ruby {
namespace {

class Interpreter : public Instance {
 public:
  Interpreter(const Build& build, Places& places, const Process& process, MethodNames& methods)
      : layout_(make_layout(WICK_RUNTIME_RUBY, process.base, build.layout)),
        objects_(build, places, process),
        methods_(methods) {}

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(FrameKind::Ruby));
    const auto name_frame = [&](const ChainFrame& frame, std::vector<uint64_t>& into) {
      into.push_back(methods_.name(frame, objects_, names).value_or(unnamed_));
    };
    status =
        interleave(stack, status, {Placement::ByOrder, std::cref(name_frame), unnamed_}, frames);
  }

  void forget_names() override {
    unnamed_ = 0;
    methods_.forget_words();
  }

 private:
  wick_runtime layout_;
  Objects objects_;
  MethodNames& methods_;
  uint64_t unnamed_ = 0;
};

class RubyImage : public Image {
 public:
  explicit RubyImage(Result<Build> build) : build_(std::move(build)) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_RUBY; }
  std::string_view label() const override { return "ruby"; }

  std::optional<wick_runtime> common_layout() const override {
    if (!build_) return std::nullopt;
    return make_layout(WICK_RUNTIME_RUBY, 0, build_->layout);
  }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!build_) return Failure(build_.error());
    return std::make_unique<Interpreter>(*build_, places_, process, methods_);
  }

 private:
  Result<Build> build_;
  Places places_;
  MethodNames methods_;
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  if (!exports.find("ruby_api_version") || !exports.find("rb_iseq_eval")) return std::nullopt;
  return sandbox::encode(describe_build(file, exports));
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  auto build = sandbox::decode<Result<Build>>(facts);
  return build ? std::make_shared<RubyImage>(std::move(*build)) : nullptr;
}

}  // namespace wick::runtime::ruby
