#include "application/invocation.hpp"

#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "runtime/memory.hpp"

namespace wick::application {
namespace {

constexpr size_t max_proc_text_bytes = 256 << 10;
constexpr uint64_t max_heap_bytes = 16 << 20;
constexpr uint64_t heap_step_bytes = 64 << 10;
constexpr uint64_t max_arguments = 512;
constexpr size_t most_candidates = 4096;
constexpr uint64_t forked_without_exec = 0x40;

std::string proc_text(uint32_t tid, const char* name) {
  return read_file(fmt::format("/proc/{}/{}", tid, name), max_proc_text_bytes).value_or("");
}

// Indexed as proc(5) numbers them. Empty if the task has ended.
std::vector<uint64_t> stat_fields(uint32_t tid) {
  const std::string text = proc_text(tid, "stat");
  const size_t name_end = text.rfind(") ");
  if (name_end == std::string::npos) return {};
  std::vector<uint64_t> fields(3);
  for (const std::string_view word : split(std::string_view(text).substr(name_end + 2), ' '))
    fields.push_back(parse_integer<uint64_t>(word).value_or(0));
  if (fields.size() <= 49) fields.clear();
  return fields;
}

uint64_t address_of_path(uint32_t tid) {
  const std::string vector = proc_text(tid, "auxv");
  for (ByteReader reader(vector); !reader.at_end();) {
    const auto [type, value] = reader.read<std::array<uint64_t, 2>>();
    if (type == AT_EXECFN) return value;
  }
  return 0;
}

// A title leaves the pointers on the stack alone, and they give each argument's length.
std::vector<uint64_t> argument_lengths(const runtime::Memory& memory, const ProcessStart& start) {
  const uint64_t count = memory.read<uint64_t>(start.stack).value_or(0);
  if (count < 2 || count > max_arguments) return {};
  std::vector<uint64_t> lengths(count);
  uint64_t end = start.arguments_end;
  for (uint64_t i = count; i-- > 0;) {
    const uint64_t begin = memory.read<uint64_t>(start.stack + 8 * (i + 1)).value_or(end);
    if (begin >= end || end - begin > max_proc_text_bytes) return {};
    lengths[i] = end - begin - 1;
    end = begin;
  }
  return lengths;
}

// Node.js copies bytes, and Python makes wide characters of them.
template <typename Char>
std::optional<std::string> copy_at(const runtime::Memory& memory, uint64_t address,
                                   uint64_t length) {
  const auto bytes = memory.read_bytes(address, (length + 1) * sizeof(Char), 2 << 20);
  if (!bytes) return std::nullopt;
  ByteReader reader(*bytes);
  std::basic_string<Char> text;
  for (Char each = 0; (each = reader.read<Char>()) != 0;) text += each;
  const auto is_valid = [](char32_t each) {
    return each < 0xd800 || (each >= 0xe000 && each < 0x110000);
  };
  if (sizeof(Char) > 1 && !std::ranges::all_of(text, is_valid)) return std::nullopt;
  std::string plain = std::filesystem::path(text).native();
  return plain.size() == length ? std::optional(std::move(plain)) : std::nullopt;
}

template <typename Char>
std::vector<std::string> copies_at(const runtime::Memory& memory, std::span<const uint64_t> list,
                                   std::span<const uint64_t> lengths) {
  std::vector<std::string> words;
  for (size_t i = 0; i < lengths.size(); ++i) {
    auto word = copy_at<Char>(memory, list[i], lengths[i]);
    if (!word) return {};
    words.push_back(std::move(*word));
  }
  return words;
}

// Calls `visit(bytes, address)` for overlapping pieces, until that returns true.
void search_heap(const runtime::Memory& memory, uint64_t heap, const auto& visit) {
  constexpr uint64_t page = 4096;
  for (uint64_t at = heap; at < heap + max_heap_bytes; at += heap_step_bytes) {
    uint64_t size = heap_step_bytes + page;
    std::optional<std::string> bytes;
    while (size > 0 && !(bytes = memory.read_bytes(at, size, size))) size -= page;
    if (!bytes || visit(*bytes, at) || size < heap_step_bytes) return;
  }
}

// Looks for a list of pointers to texts of just those lengths.
std::vector<std::string> copied_arguments(const runtime::Memory& memory,
                                          const ProcessStart& start) {
  const std::vector<uint64_t> lengths = argument_lengths(memory, start);
  std::vector<std::string> words;
  if (lengths.empty()) return words;
  size_t candidates = 0;
  search_heap(memory, start.heap, [&](const std::string& bytes, uint64_t /*address*/) {
    std::vector<uint64_t> slots(bytes.size() / 8);
    std::memcpy(slots.data(), bytes.data(), slots.size() * 8);
    size_t run = 0;
    for (size_t i = 0; i < slots.size() && words.empty() && candidates < most_candidates; ++i) {
      run = slots[i] - start.heap < max_heap_bytes ? run + 1 : 0;
      if (run != lengths.size()) continue;
      ++candidates;
      const auto list = std::span(slots).subspan(i + 1 - run, run);
      words = copies_at<char>(memory, list, lengths);
      if (words.empty()) words = copies_at<char32_t>(memory, list, lengths);
    }
    return !words.empty() || candidates == most_candidates;
  });
  return words;
}

// setproctitle moves the variables to the heap, and takes their place too.
std::string copied_variables(const runtime::Memory& memory, const ProcessStart& start) {
  std::string found;
  search_heap(memory, start.heap, [&](std::string_view bytes, uint64_t address) {
    // Each is an allocation of its own.
    for (size_t at = -address % 16; at < bytes.size(); at += 16) {
      if (bytes[at] < 'C' || bytes[at] > 'P') continue;
      const std::string_view rest = bytes.substr(at);
      for (const char* name :
           {"CELERY_APP=", "FLASK_APP=", "GUNICORN_CMD_ARGS=", "PWD=", "PYTHONPATH="}) {
        if (rest.starts_with(name)) found.append(rest.substr(0, rest.find('\0'))).append(1, '\0');
      }
    }
    return found.size() > max_proc_text_bytes;
  });
  return found;
}

}  // namespace

int64_t ProcessStart::wall_ns() const {
  timespec since_boot{};
  clock_gettime(CLOCK_BOOTTIME, &since_boot);
  const int64_t booted = wall_now().time_since_epoch().count() - nanoseconds_of(since_boot);
  return booted + static_cast<int64_t>(ticks) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
}

std::optional<ProcessStart> read_start(uint32_t pid, uint32_t tid) {
  const auto process = stat_fields(pid);
  if (process.empty()) return std::nullopt;
  const auto thread = process[49] != 0 || tid == pid ? process : stat_fields(tid);
  if (thread.empty() || thread[49] == 0) return std::nullopt;
  return ProcessStart{.pid = pid,
                      .parent = static_cast<uint32_t>(process[4]),
                      .ticks = process[22],
                      .is_fork = (process[9] & forked_without_exec) != 0,
                      .has_reaped = process[11] != 0,
                      .stack = thread[28],
                      .heap = thread[47],
                      .arguments_end = thread[49]};
}

Invocation read_invocation(uint32_t tid, const ProcessStart& start, sandbox::Reader& reader) {
  Invocation invocation{.environment = proc_text(tid, "environ")};
  const std::string line = proc_text(tid, "cmdline");
  if (line.empty()) return invocation;
  const auto words = split(std::string_view(line).substr(0, line.find_last_not_of('\0') + 1), 0);
  invocation.arguments.assign(words.begin(), words.end());
  std::error_code error;
  invocation.executable = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", tid), error);
  const auto memory = runtime::Memory::open(tid, &reader);
  if (!memory) return invocation;
  invocation.started_as = memory->c_string(address_of_path(tid), PATH_MAX);
  if (words.size() > 1) return invocation;
  std::vector<std::string> copied = copied_arguments(*memory, start);
  if (copied.empty()) return invocation;
  invocation.arguments = std::move(copied);
  if (base_name(invocation.executable).starts_with("python") && invocation.variable("PATH").empty())
    invocation.environment = copied_variables(*memory, start);
  return invocation;
}

}  // namespace wick::application
