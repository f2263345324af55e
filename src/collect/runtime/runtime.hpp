// What a language runtime offers the sampler. The collector's thread. Both the file and the
// process are untrusted: every read is bounded, and a doubtful answer is no answer.
#pragma once

#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "elf/elf_file.hpp"
#include "runtime/context/layout.h"
#include "runtime/layout.h"
#include "runtime/memory.hpp"
#include "runtime/name_pool.hpp"
#include "runtime/texts.hpp"

namespace wick::runtime {

// A process that has the runtime's file mapped. Outlives its Instance.
struct Process {
  uint32_t pid = 0;
  uint64_t base = 0;  // as in wick_runtime
  Memory memory;
  const Texts* texts = nullptr;
  sandbox::Reader* reader = nullptr;  // for its files
};

// One sample. Both lists run from the leaf.
struct Stack {
  std::span<const uint64_t> frames;  // native frames, and what the frame walker emitted
  std::span<const uint64_t> chain;   // what the chain walker emitted
  wick_walk_status chain_status = WICK_WALK_ROOT;
  // The frames from here on were walked by the agent, some time after the sample was taken.
  size_t first_late_word = SIZE_MAX;
  SteadyTime taken = steady_now();
};

struct Thread {
  wick_thread handles{};
  bool is_main = false;
  bool has_whole_name = false;  // the kernel has one of its own for it, which was not cut
};

// What a look for OpenTelemetry's SDK has found. With neither, there is none so far.
struct SpanSearch {
  std::optional<wick_context_layout> layout;
  std::string problem;       // why it cannot be read, and what to do
  bool is_starting = false;  // some of it is there
};

// A runtime in one process.
class Instance {
 public:
  virtual ~Instance() = default;

  // For the walkers. Asked again after each sample, and given to the kernel if it has changed.
  virtual const wick_runtime& layout() const = 0;

  // Appends the one stack to show, from the leaf: native frames as they are, and the runtime's own
  // as words from `names`. May worsen `status`.
  virtual void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
                    wick_walk_status& status) = 0;

  // The pool was cleared: drop every cached word.
  virtual void forget_names() = 0;

  // Asked again and again, less and less often. `thread` is one that has just been sampled.
  virtual SpanSearch find_spans(const wick_thread& /*thread*/) { return {}; }

  // Empty if the runtime has none that is better than the kernel's.
  virtual std::string thread_name(const Thread& /*thread*/) { return {}; }
};

struct FileRange {
  uint64_t start = 0;
  uint64_t end = 0;
};

// A file that holds a runtime. Its Instances do not outlive it.
class Image {
 public:
  virtual ~Image() = default;

  virtual wick_runtime_kind kind() const = 0;

  // The value of the label `runtime`, and the frame for code that cannot be named: "[python]".
  virtual std::string_view label() const = 0;

  // A layout that suits every process, which the kernel then adopts without waiting for the agent.
  // The kernel fills in `base`.
  virtual std::optional<wick_runtime> common_layout() const { return std::nullopt; }

  // Code that the frame walker handles alone, and that is therefore given no unwind rules.
  virtual FileRange own_code() const { return {}; }

  // Unavailable: the runtime is still starting, and this is asked again soon. Any other error, such
  // as a version that cannot be read, is logged once per file, so it says why and what to do.
  [[nodiscard]] virtual Result<std::unique_ptr<Instance>> attach(const Process& process) = 0;
};

// What a parser has found in a file that holds a runtime.
struct Description {
  uint64_t kind = WICK_RUNTIME_NONE;
  std::string facts;  // that runtime's own struct, encoded
};

// By content, and cheaply, since every sampled file is asked. Nothing for a file with no runtime.
std::optional<Description> describe(const elf::ElfFile& file);

// What a program, library or script of that name usually means, or WICK_RUNTIME_NONE.
wick_runtime_kind guess_kind(std::string_view file_name);

// The usual commands of the runtimes that have a chain walker.
std::vector<std::string> interpreter_commands();

// Reads no file, and trusts nothing in the description. Null if that is unsound.
std::shared_ptr<Image> make_image(const Description& description);

// Both in one process, for a file that can be trusted.
inline std::shared_ptr<Image> recognise(const elf::ElfFile& file) {
  const auto description = describe(file);
  return description ? make_image(*description) : nullptr;
}

template <typename Layout>
wick_runtime make_layout(wick_runtime_kind kind, uint64_t base, const Layout& layout) {
  wick_runtime runtime{.kind = kind, .base = base};
  static_assert(sizeof layout <= sizeof runtime.layout);
  std::memcpy(runtime.layout, &layout, sizeof layout);
  return runtime;
}

}  // namespace wick::runtime
