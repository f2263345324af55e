#include "golang/process.hpp"

#include <elf.h>

#include "elf/go_build.hpp"

namespace wick::golang {
namespace {

Result<uint64_t> entry_point_of(uint32_t tid) {
  const std::string vector = TRY(read_file(fmt::format("/proc/{}/auxv", tid), 4096));
  for (ByteReader reader(vector); !reader.at_end();) {
    const auto entry = reader.read<Elf64_auxv_t>();
    if (entry.a_type == AT_ENTRY) return entry.a_un.a_val;
  }
  return fail(ErrorKind::Gone, "the process has no program");
}

bool runs(const runtime::Memory& memory, uint64_t bias, const Layout& layout) {
  return memory.read_bytes(bias + layout.build_info, elf::go_build_mark.size(),
                           elf::go_build_mark.size()) == elf::go_build_mark;
}

}  // namespace

std::optional<Reading> GoProcess::read(uint32_t tid, TypeSet types, const Limits& limits) {
  if (const auto attached = attach(tid); !attached) {
    if (attached.error().kind == ErrorKind::Gone) return std::nullopt;
    return Reading{Failure(attached.error()), Failure(attached.error())};
  }
  const Layout& layout = *binary_->layout();
  if (!has_started(layout)) return std::nullopt;
  CallSites sites = binary_->sites();
  const ProcessView target{*memory_, bias_, layout, sites};
  Reading reading;
  if (types.has(ProfileType::Threads))
    reading.goroutines = read_goroutines(target, limits.goroutines);
  if (types.has_any({ProfileType::Alloc, ProfileType::InUse})) {
    TypeSet wanted;
    if (types.has(ProfileType::Alloc) && !needs_baseline_) wanted.add(ProfileType::Alloc);
    if (types.has(ProfileType::InUse)) wanted.add(ProfileType::InUse);
    reading.heap = heap_.read(target, wanted, limits.heap);
    if (reading.heap) needs_baseline_ = false;
  }
  // If it ended meanwhile, some reads failed, and neither samples nor errors mean anything.
  if (!runs(*memory_, bias_, layout)) return std::nullopt;
  return reading;
}

Result<> GoProcess::attach(uint32_t tid) {
  if (memory_) return {};
  const Result<Layout>& layout = binary_->layout();
  if (!layout) return Failure(layout.error());
  auto memory = runtime::Memory::open(tid, &binary_->reader());
  const auto entry = memory ? entry_point_of(tid) : Failure(memory.error());
  if (!entry) return with_context(entry.error(), "its memory cannot be read");
  bias_ = *entry - binary_->entry();
  if (!runs(*memory, bias_, *layout)) return fail(ErrorKind::Gone, "it runs another program");
  memory_ = std::move(*memory);
  return {};
}

// The sampling rate is settled by the time of the second goroutine.
bool GoProcess::has_started(const Layout& layout) const {
  return !layout.goroutines || memory_->read<uint64_t>(bias_ + layout.goroutines->count) >= 2U;
}

}  // namespace wick::golang
