#include "symbolize/kernel.hpp"

#include <malloc.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "debuginfo/demangle.hpp"

namespace wick::symbolize {
namespace {

constexpr size_t max_modules_bytes = 1 << 20;

std::optional<std::string> bpf_name(std::span<const BpfFunction> functions, uint64_t address) {
  const auto found = std::ranges::find_if(functions, [address](const BpfFunction& function) {
    return address - function.address < function.size;
  });
  return found == functions.end() ? std::nullopt : std::optional(found->name);
}

}  // namespace

// "nf_tables 290816 0 - Live 0xffffffffc0a01000". The use count and the users change freely.
KernelSymbolizer::Modules KernelSymbolizer::read_modules() const {
  Modules modules;
  const std::string text = read_file(sources_.modules, max_modules_bytes).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, ' ');
    if (fields.size() >= 6)
      modules.insert(fmt::format("{} {} {}", fields[0], fields[1], fields[5]));
  }
  return modules;
}

Result<> KernelSymbolizer::load() {
  Modules modules = read_modules();
  auto table = Kallsyms::load(sources_.kallsyms);
  // Loading takes several times the table's size, which malloc would otherwise keep.
  malloc_trim(0);
  table_ = TRY(std::move(table));
  modules_ = std::move(modules);
  loaded_at_ = steady_now();
  return {};
}

void KernelSymbolizer::reload_if_due() {
  if (loaded_at_ && steady_now() - *loaded_at_ < sources_.reload_interval) return;
  const Result<> loaded = load();
  if (loaded) return;
  // Privileges seldom appear later, and each try costs a whole read.
  loaded_at_ = steady_now() + sources_.reload_interval * 30;
  if (std::exchange(warned_, true)) return;
  log::warning("kernel frames have no names: {}; they need CAP_SYSLOG and kernel.kptr_restrict < 2",
               loaded.error().message);
}

bool KernelSymbolizer::follow_modules() {
  const Modules current = read_modules();
  if (current != modules_) reload_if_due();
  return std::ranges::includes(current, modules_);
}

std::vector<SourceFrame> KernelSymbolizer::symbolize(std::span<const uint64_t> addresses) {
  if (addresses.empty()) return {};
  if (!table_) reload_if_due();
  const auto in_image = [this](uint64_t address) { return table_->in_image(address); };
  const bool modules_known =
      table_ && !std::ranges::all_of(addresses, in_image) && follow_modules();

  std::optional<std::vector<BpfFunction>> bpf;
  std::vector<SourceFrame> frames;
  for (const uint64_t address : addresses) {
    std::optional<std::string> name;
    if (table_ && (modules_known || in_image(address))) name = table_->find(address);
    if (table_ && !name && !in_image(address)) {
      if (!bpf) bpf = sources_.bpf_functions();
      name = bpf_name(*bpf, address);
    }
    frames.push_back({.name = (name ? debuginfo::display_name(*name) : "[unknown]") + " [k]",
                      .kind = FrameKind::Kernel,
                      .is_unnamed = !name});
  }
  return frames;
}

}  // namespace wick::symbolize
