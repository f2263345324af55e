#include "runtime/hotspot/unloading.hpp"

namespace wick::runtime::hotspot {
namespace {

constexpr uint64_t max_perf_data_bytes = 1 << 20;
// A PerfDataEntry's header comes before its name, and ends in the offset of its value.
constexpr size_t entry_header_bytes = 20;

uint64_t find_counter(const Memory& memory, const Vm& vm) {
  using namespace std::string_view_literals;
  const uint64_t start = memory.read<uint64_t>(vm.perf_data_start).value_or(0);
  const uint64_t top = memory.read<uint64_t>(vm.perf_data_top).value_or(0);
  const std::string data = memory.read_bytes(start, top - start, max_perf_data_bytes).value_or("");
  const size_t name = data.find("java.cls.unloadedClasses\0"sv);
  if (name == data.npos || name < entry_header_bytes) {
    // CollectedHeap::_total_full_collections is not exported, and follows _total_collections.
    return memory.read<uint64_t>(vm.heap).value_or(0) + vm.heap_collections + sizeof(uint32_t);
  }
  return start + name - entry_header_bytes + field_of<uint32_t>(data, name - sizeof(uint32_t));
}

}  // namespace

bool Unloading::may_have_happened(const Memory& memory, const Vm& vm, SteadyTime since) {
  if (counter_ == 0) counter_ = find_counter(memory, vm);
  const uint32_t count = memory.read<uint32_t>(counter_).value_or(count_);
  if (std::exchange(count_, count) != count) changed_by_ = steady_now();
  return changed_by_ > since;
}

}  // namespace wick::runtime::hotspot
