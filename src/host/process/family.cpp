#include "process/family.hpp"

#include <poll.h>
#include <sys/syscall.h>

#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::process {
namespace {

constexpr size_t max_proc_file_bytes = 1 << 20;

std::vector<uint32_t> numbered_entries(const std::string& directory) {
  std::vector<uint32_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    if (const auto number = parse_integer<uint32_t>(entry->path().filename().string())) {
      numbers.push_back(*number);
    }
  }
  return numbers;
}

}  // namespace

std::optional<std::string> status_field(std::string_view pid, std::string_view name) {
  const auto status = read_file(fmt::format("/proc/{}/status", pid), max_proc_file_bytes);
  if (!status) return std::nullopt;
  for (const std::string_view line : split(*status, '\n')) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':')) {
      return std::string(trim(line.substr(name.size() + 1)));
    }
  }
  return std::nullopt;
}

uint64_t heap_bytes(std::string_view pid) {
  const std::string text = read_file(fmt::format("/proc/{}/statm", pid), 256).value_or("");
  const auto fields = split(text, ' ');
  const auto pages = [&](size_t index) {
    return index < fields.size() ? parse_integer<uint64_t>(fields[index]).value_or(0) : 0;
  };
  // Resident pages, less those of files and maps.
  return (pages(1) - std::min(pages(1), pages(2))) * sysconf(_SC_PAGESIZE);
}

Result<uint32_t> process_of(uint32_t id) {
  const auto pid = parse_integer<uint32_t>(status_field(std::to_string(id), "Tgid").value_or(""));
  if (!pid) return fail(ErrorKind::Invalid, "there is no process {} in this PID namespace", id);
  return *pid;
}

std::vector<uint32_t> children_of(uint32_t pid) {
  std::vector<uint32_t> children;
  // Without CONFIG_PROC_CHILDREN the only way is to ask every process for its parent.
  if (access("/proc/thread-self/children", F_OK) != 0) {
    for (const uint32_t other : numbered_entries("/proc")) {
      if (status_field(std::to_string(other), "PPid") == std::to_string(pid)) {
        children.push_back(other);
      }
    }
    return children;
  }
  for (const uint32_t tid : numbered_entries(fmt::format("/proc/{}/task", pid))) {
    const std::string list =
        read_file(fmt::format("/proc/{}/task/{}/children", pid, tid), max_proc_file_bytes)
            .value_or("");
    for (const std::string_view word : split(list, ' ')) {
      if (const auto child = parse_integer<uint32_t>(word)) children.push_back(*child);
    }
  }
  return children;
}

Fd watch_for_exit(uint32_t pid) {
  return Fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

bool has_exited(const Fd& watch) {
  pollfd ended{watch.get(), POLLIN, 0};
  return !watch || poll(&ended, 1, 0) > 0;
}

}  // namespace wick::process
