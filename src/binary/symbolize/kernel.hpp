// Names for code in the kernel, its modules and BPF programs. One thread at a time.
// Nothing is read until prepare(), or the first address.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "profile/source_frame.hpp"
#include "symbolize/bpf_programs.hpp"
#include "symbolize/kallsyms.hpp"

namespace wick::symbolize {

struct KernelSources {
  std::string kallsyms = "/proc/kallsyms";
  std::string modules = "/proc/modules";
  std::function<std::vector<BpfFunction>()> bpf_functions = list_bpf_functions;
  // Reading kallsyms takes tens of milliseconds, so it is never repeated sooner than this.
  Duration reload_interval = std::chrono::minutes(1);
};

class KernelSymbolizer {
 public:
  KernelSymbolizer() = default;
  explicit KernelSymbolizer(KernelSources sources) : sources_(std::move(sources)) {}

  // Reads the kernel's symbols now. A failure is left for symbolize() to report.
  void prepare() { (void)load(); }

  // One frame per address: "tcp_sendmsg [k]", or "[unknown] [k]".
  // Pass all of a window's addresses at once, since each call may list modules and BPF programs.
  std::vector<SourceFrame> symbolize(std::span<const uint64_t> addresses);

 private:
  using Modules = std::set<std::string>;

  Modules read_modules() const;
  [[nodiscard]] Result<> load();
  void reload_if_due();
  // Returns whether every module in the table is still where it was.
  bool follow_modules();

  KernelSources sources_;
  std::optional<Kallsyms> table_;
  Modules modules_;  // as they were when the table was read
  std::optional<SteadyTime> loaded_at_;
  bool warned_ = false;
};

}  // namespace wick::symbolize
