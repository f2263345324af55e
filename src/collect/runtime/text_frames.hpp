// An interpreter whose chain walker sends each frame's texts, as wick_text_frame says. Such a frame
// can be named after its function is gone. Keeps 24,000 frames for all the processes of a file.
#pragma once

#include "runtime/interleave.hpp"
#include "sandbox/wire.hpp"

namespace wick::runtime {

struct TextFrame {
  uint64_t role = 0;
  std::string name;
  std::string scope;
  std::string file;
};

struct TextLanguage {
  FrameKind kind;
  Placement placement;
  // Leaves the name and the file to show.
  void (*spell)(TextFrame&);
};

// "Cart::total (Cart.php)". A built-in function's name stands alone.
std::string name_in_file(std::string_view name, std::string_view file);

// The error says why the build cannot be read.
std::shared_ptr<Image> make_text_image(wick_runtime_kind kind, const TextLanguage& language,
                                       Result<wick_runtime> layout);

// From an encoded Result<Layout>. Its offsets may be anything, since they only steer reads.
template <typename Layout>
std::shared_ptr<Image> make_text_image(wick_runtime_kind kind, const TextLanguage& language,
                                       std::string_view facts) {
  const auto found = sandbox::decode<Result<Layout>>(facts);
  if (!found) return nullptr;
  const auto whole = [kind](const Layout& layout) { return make_layout(kind, 0, layout); };
  return make_text_image(kind, language, found->map(whole));
}

}  // namespace wick::runtime
