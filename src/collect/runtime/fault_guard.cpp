#include "runtime/fault_guard.hpp"

#include <fcntl.h>

#include <algorithm>

#include "process/family.hpp"

namespace wick::runtime {
namespace {

constexpr size_t max_ranges = 4096;
// Listing the mappings costs about as much as this many looks at the page map.
constexpr unsigned checks_per_listing = 1024;
// A process maps most of its files as it starts, so listings grow apart with its age.
constexpr int listings_per_lifetime = 8;
constexpr Duration longest_between_listings = std::chrono::minutes(1);
constexpr uint64_t present_or_swapped = uint64_t{3} << 62;

}  // namespace

FaultGuard::FaultGuard(uint32_t tid, sandbox::Reader& reader)
    : tid_(tid),
      pid_(process::process_of(tid).value_or(tid)),
      reader_(reader),
      pagemap_(open_file(fmt::format("/proc/{}/pagemap", tid), O_RDONLY).value_or(Fd())) {}

bool FaultGuard::allows(uint64_t address, size_t size) {
  const uint64_t end = address + size;
  if (size == 0 || end < address || is_anonymous(address, end)) return true;
  if (++checks_ >= checks_per_listing) list_mappings();
  static const auto page_bytes = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t first = address / page_bytes;
  std::vector<uint64_t> pages((end - 1) / page_bytes - first + 1);
  const std::span bytes(reinterpret_cast<uint8_t*>(pages.data()), pages.size() * sizeof(uint64_t));
  // Beyond the address space, or the process has gone. A kernel may also have no page map.
  if (pagemap_ && read_at(pagemap_.get(), first * sizeof(uint64_t), bytes) != bytes.size())
    return false;
  for (size_t index = 0; index < pages.size(); ++index) {
    if ((pages[index] & present_or_swapped) == 0 && !fetch((first + index) * page_bytes))
      return false;
  }
  return true;
}

bool FaultGuard::is_anonymous(uint64_t start, uint64_t end) const {
  const auto range = std::ranges::upper_bound(anonymous_, start, {}, &Range::end);
  return range != anonymous_.end() && range->start <= start && end <= range->end;
}

// Whether the page that starts there is now safe to fault in.
bool FaultGuard::fetch(uint64_t address) {
  for (const bool is_last_try : {false, true}) {
    if (is_anonymous(address, address + 1)) return true;
    const auto area = std::ranges::upper_bound(files_, address, {}, &process::Area::end);
    if (area != files_.end() && area->start <= address) {
      const auto file =
          sandbox::handle_through_proc(tid_, process::map_files_link(area->start, area->end));
      // Without CAP_CHECKPOINT_RESTORE there is no telling, and names matter more.
      if (!file && file.error().system_code == EPERM) return true;
      if (file) {
        const auto byte = reader_.read(file->get(), area->file_offset + address - area->start, 1);
        return byte || byte.error().kind != ErrorKind::Unavailable;
      }
    }
    if (!is_last_try) list_mappings();
  }
  // Nothing is mapped there, or only lately.
  return true;
}

void FaultGuard::list_mappings() {
  checks_ = 0;
  const SteadyTime now = steady_now();
  if (now < next_listing_) return;
  next_listing_ =
      now + std::min((now - created_at_) / listings_per_lifetime, longest_between_listings);
  auto areas = process::read_areas(tid_);
  // That thread may have ended.
  if (!areas || areas->empty()) areas = process::read_areas(tid_ = pid_);
  anonymous_.clear();
  files_.clear();
  for (const process::Area& area : areas.value_or(std::vector<process::Area>())) {
    if (area.has_file) {
      if (files_.size() < max_ranges) files_.push_back(area);
    } else if (!anonymous_.empty() && anonymous_.back().end == area.start) {
      anonymous_.back().end = area.end;
    } else if (anonymous_.size() < max_ranges) {
      anonymous_.push_back({area.start, area.end});
    }
  }
}

}  // namespace wick::runtime
