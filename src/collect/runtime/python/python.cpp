#include "runtime/python/python.hpp"

#include "runtime/interleave.hpp"
#include "runtime/python/code_names.hpp"
#include "runtime/python/live_check.hpp"
#include "runtime/python/modules.hpp"
#include "runtime/text_frames.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::python {
namespace {

class Interpreter : public Instance {
 public:
  Interpreter(const Build& build, const Process& process, CodeNames& code_names,
              uint64_t& modules_offset)
      : layout_(make_layout(WICK_RUNTIME_PYTHON, process.base, build.layout)),
        texts_(process.texts),
        objects_(build, process.memory),
        modules_(objects_, process.base, modules_offset),
        code_names_(code_names) {}

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(FrameKind::Python));
    const auto name_frame = [&](const ChainFrame& frame, std::vector<uint64_t>& into) {
      if (frame.more.empty()) return;
      const CodeFrame code{frame.value, frame.more[0], frame.more.size() == 2 ? frame.more[1] : 0};
      auto word = code_names_.name(code, objects_, methods_, names);
      if (!word && frame.more.size() == 3) word = from_texts(frame.more[1], frame.more[2], names);
      if (word != CodeNames::hidden) into.push_back(word.value_or(unnamed_));
    };
    const bool has_anchors = objects_.build().layout.anchor != WICK_PYTHON_BY_COUNT;
    const Placement placement = has_anchors ? Placement::ByAddress : Placement::OnePerCall;
    status = interleave(stack, status, {placement, std::cref(name_frame), unnamed_}, frames);
  }

  void forget_names() override {
    unnamed_ = 0;
    code_names_.forget_words();
  }

  SpanSearch find_spans(const wick_thread& /*thread*/) override { return modules_.find_spans(); }
  // The main thread is better known by its program's name.
  std::string thread_name(const Thread& thread) override {
    return thread.is_main ? "" : modules_.thread_name(thread.handles.pthread);
  }

 private:
  std::optional<uint64_t> from_texts(uint64_t name_word, uint64_t file_word,
                                     NamePool& names) const {
    const std::string* name = texts_ != nullptr ? texts_->find(name_word) : nullptr;
    const std::string* file = texts_ != nullptr ? texts_->find(file_word) : nullptr;
    if (name == nullptr || file == nullptr) return std::nullopt;
    return names.intern(
        {.name = name_in_file(*name, *file), .file = *file, .kind = FrameKind::Python});
  }

  wick_runtime layout_;
  const Texts* texts_;
  Objects objects_;
  Methods methods_{objects_};
  Modules modules_;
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
    return std::make_unique<Interpreter>(*build_, process, code_names_, modules_offset_);
  }

 private:
  Result<Build> build_;
  bool is_trusted_;
  CodeNames code_names_;
  uint64_t modules_offset_ = 0;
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
