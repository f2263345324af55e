#include "runtime/text_frames.hpp"

#include "base/flat_cache.hpp"
#include "base/text.hpp"

namespace wick::runtime {
namespace {

using TextKey = std::array<uint64_t, 4>;
using TextWords = FlatCache<TextKey, uint64_t>;

class TextInstance : public Instance {
 public:
  TextInstance(const TextLanguage& language, const wick_runtime& layout, const Process& process,
               TextWords& words)
      : language_(language), layout_(layout), process_(process), words_(words) {
    layout_.base = process.base;
  }

  const wick_runtime& layout() const override { return layout_; }

  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override {
    if (unnamed_ == 0) unnamed_ = names.intern(unnamed_code(language_.kind));
    const auto name_frame = [&](const ChainFrame& frame, std::vector<uint64_t>& into) {
      into.push_back(word_of(frame, names).value_or(unnamed_));
    };
    status =
        interleave(stack, status, {language_.placement, std::cref(name_frame), unnamed_}, frames);
    // What else is generated is a regular expression, which its caller stands for well enough.
    if (status == WICK_WALK_ROOT) {
      std::erase_if(frames, [](uint64_t word) {
        return word >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS;
      });
    }
  }

  void forget_names() override {
    unnamed_ = 0;
    words_.clear();
  }

 private:
  std::optional<uint64_t> word_of(const ChainFrame& frame, NamePool& names) {
    if (frame.more.size() != 3) return std::nullopt;
    const TextKey key = {frame.value, frame.more[0], frame.more[1], frame.more[2]};
    if (const uint64_t* word = words_.find(key)) return *word;
    auto name = text_of(key[1]);
    auto scope = text_of(key[2]);
    auto file = text_of(key[3]);
    if (!name || !scope || !file) return std::nullopt;
    TextFrame texts{frame.value >> 2 * WICK_CHAIN_LINE_BITS, std::move(*name), std::move(*scope),
                    std::move(*file)};
    language_.spell(texts);
    if (texts.name.empty() || texts.file.empty()) return std::nullopt;
    const auto line = [&](int shift) {
      return static_cast<uint32_t>(frame.value >> shift & WICK_CHAIN_LINE_MASK);
    };
    const uint64_t word = names.intern({.name = name_in_file(texts.name, texts.file),
                                        .file = texts.file,
                                        .line = line(0),
                                        .start_line = line(WICK_CHAIN_LINE_BITS),
                                        .kind = language_.kind});
    // An address may hold another text next time.
    return std::ranges::none_of(frame.more, is_address) ? words_.insert(key, word) : word;
  }

  static bool is_address(uint64_t word) { return word != 0 && (word & WICK_TEXT_WAS_SENT) == 0; }

  // The kernel cannot read a page that the process has not touched, as in a cache that it shares.
  std::optional<std::string> text_of(uint64_t word) const {
    if (word == 0) return "";
    if (is_address(word)) {
      std::string text = process_.memory.c_string(word, WICK_MAX_TEXT_BYTES - 1);
      return text.empty() ? std::nullopt : std::optional(std::move(text));
    }
    const std::string* sent = process_.texts->find(word);
    return sent != nullptr ? std::optional(*sent) : std::nullopt;
  }

  const TextLanguage& language_;
  wick_runtime layout_;
  const Process& process_;
  TextWords& words_;
  uint64_t unnamed_ = 0;
};

class TextImage : public Image {
 public:
  TextImage(wick_runtime_kind kind, const TextLanguage& language, Result<wick_runtime> layout)
      : kind_(kind), language_(language), layout_(std::move(layout)) {}

  wick_runtime_kind kind() const override { return kind_; }
  std::string_view label() const override { return runtime_of(language_.kind).label; }

  std::optional<wick_runtime> common_layout() const override {
    return layout_ ? std::optional(*layout_) : std::nullopt;
  }

  Result<std::unique_ptr<Instance>> attach(const Process& process) override {
    if (!layout_) return Failure(layout_.error());
    return std::make_unique<TextInstance>(language_, *layout_, process, words_);
  }

 private:
  wick_runtime_kind kind_;
  TextLanguage language_;
  Result<wick_runtime> layout_;
  TextWords words_{24'000};
};

}  // namespace

std::string name_in_file(std::string_view name, std::string_view file) {
  return file == built_in_file ? std::string(name) : fmt::format("{} ({})", name, base_name(file));
}

std::shared_ptr<Image> make_text_image(wick_runtime_kind kind, const TextLanguage& language,
                                       Result<wick_runtime> layout) {
  return std::make_shared<TextImage>(kind, language, std::move(layout));
}

}  // namespace wick::runtime
