#include "runtime/v8/image.hpp"

#include "runtime/v8/instance.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime::v8 {
namespace {

class NodeImage : public Image {
 public:
  explicit NodeImage(Result<Metadata> metadata) : metadata_(std::move(metadata)) {}

  wick_runtime_kind kind() const override { return WICK_RUNTIME_V8; }
  std::string_view label() const override { return "node"; }

  std::optional<wick_runtime> common_layout() const override {
    if (!metadata_) return std::nullopt;
    return make_layout(WICK_RUNTIME_V8, 0, metadata_->walker);
  }

  FileRange own_code() const override {
    if (!metadata_) return {};
    return {metadata_->walker.builtins_start, metadata_->walker.builtins_end};
  }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!metadata_) {
      return fail(ErrorKind::Failed, "{}; to name its JavaScript, start it with `wick run`",
                  metadata_.error().message);
    }
    return std::make_unique<NodeInstance>(process, *metadata_, cache_);
  }

 private:
  Result<Metadata> metadata_;
  Cache cache_;
};

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  if (!has_metadata(file)) return std::nullopt;
  return sandbox::encode(read_metadata(file));
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  auto metadata = sandbox::decode<Result<Metadata>>(facts);
  if (!metadata || (*metadata && !(*metadata)->is_sound())) return nullptr;
  return std::make_shared<NodeImage>(std::move(*metadata));
}

}  // namespace wick::runtime::v8
