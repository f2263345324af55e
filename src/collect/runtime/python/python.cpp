#include "runtime/python/python.hpp"

#include "runtime/interleave.hpp"
#include "runtime/python/code_names.hpp"
#include "runtime/python/live_check.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::python {
namespace {

class Interpreter : public Instance {
 public:
  Interpreter(const Build& build, const Process& process, CodeNames& code_names)
      : layout_(make_layout(WICK_RUNTIME_PYTHON, process.base, build.layout)),
        objects_(build, process.memory),
        code_names_(code_names) {}

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(FrameKind::Python));
    const auto name_frame = [&](const ChainFrame& frame, std::vector<uint64_t>& into) {
      if (frame.more.empty()) return;
      const CodeFrame code{frame.value, frame.more[0], frame.more.size() > 1 ? frame.more[1] : 0};
      const uint64_t word = code_names_.name(code, objects_, methods_, names).value_or(unnamed_);
      if (word != CodeNames::hidden) into.push_back(word);
    };
    const bool has_anchors = objects_.build().layout.anchor != WICK_PYTHON_BY_COUNT;
    const Placement placement = has_anchors ? Placement::ByAddress : Placement::OnePerCall;
    status = interleave(stack, status, {placement, std::cref(name_frame), unnamed_}, frames);
  }

  void forget_names() override {
    unnamed_ = 0;
    code_names_.forget_words();
  }

 private:
  wick_runtime layout_;
  Objects objects_;
  Methods methods_{objects_};
  CodeNames& code_names_;
  uint64_t unnamed_ = 0;
};

class PythonImage : public Image {
 public:
  explicit PythonImage(Result<Build> build)
      : build_(std::move(build)), is_trusted_(build_ && build_->is_known_release()) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_PYTHON; }
  std::string_view label() const override { return "python"; }

  std::optional<wick_runtime> common_layout() const override {
    if (!build_ || !is_trusted_) return std::nullopt;
    return make_layout(WICK_RUNTIME_PYTHON, 0, build_->layout);
  }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!build_) return Failure(build_.error());
    if (!is_trusted_) {
      Objects objects(*build_, process.memory);
      TRY(check_layout(objects, process.base));
      is_trusted_ = true;
    }
    return std::make_unique<Interpreter>(*build_, process, code_names_);
  }

 private:
  Result<Build> build_;
  bool is_trusted_;
  CodeNames code_names_;
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  if (!exports.find("PyEval_EvalFrameEx") || !exports.find("Py_GetVersion")) return std::nullopt;
  return sandbox::encode(describe_build(file, exports));
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  auto build = sandbox::decode<Result<Build>>(facts);
  if (!build || (*build && !(*build)->is_sound())) return nullptr;
  return std::make_shared<PythonImage>(std::move(*build));
}

}  // namespace wick::runtime::python
