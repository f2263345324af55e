#include "agent/own_memory.hpp"

#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace wick::agent {
namespace {

int release_read_only_pages(dl_phdr_info* object, size_t /*size*/, void* /*context*/) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    // Whole pages only: a shared one may hold relocated data, which this would undo.
    const uintptr_t address = object->dlpi_addr + segment.p_vaddr;
    const uintptr_t start = (address + page - 1) / page * page;
    const uintptr_t end = (address + segment.p_filesz) / page * page;
    if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void release_idle_memory() {
  malloc_trim(0);
  dl_iterate_phdr(release_read_only_pages, nullptr);
}

}  // namespace wick::agent
