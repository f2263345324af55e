#include "walkers/recorder.hpp"

#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/text.hpp"
#include "process/mappings.hpp"
#include "support/harness.hpp"
#include "unwind/table_builder.hpp"
#include "walkers/snapshot.hpp"
#include "walkers/world.hpp"

namespace wick::fuzz {
namespace {

using namespace std::chrono_literals;

// Early stops find an interpreter and start-up code, and late ones optimised code.
constexpr auto first_stop = 40ms;
constexpr auto last_stop = 1200ms;
constexpr uint64_t margin_bytes = 64;

// A thread that is stopped, and what has been read of its process.
class Recorder {
 public:
  explicit Recorder(pid_t tid)
      : memory_(must(runtime::Memory::open(tid, nullptr))),
        mappings_(must(process::read_code_mappings(tid))) {
    user_regs_struct r{};
    require(ptrace(PTRACE_GETREGS, tid, nullptr, &r) == 0);
    std::ranges::copy(
        std::initializer_list<__u64>{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                     r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15},
        snapshot_.start.registers);
    snapshot_.start.thread_pointer = r.fs_base;
    wick_walk_from_registers(&snapshot_.start, r.rip);
  }

  // Nothing while a runtime is starting.
  std::optional<Snapshot> record(size_t& named) {
    world() = {[this](uint64_t address, std::span<uint8_t> into) { return read(address, into); },
               [this](uint64_t address) { return find_code(address); }};
    const auto image = find_image();
    const runtime::Process process{.base = snapshot_.runtime_base};
    auto instance = image ? image->attach(process) : nullptr;
    if (!instance) return std::nullopt;
    snapshot_.at_attach = take_scraps();
    runtime::NamePool names;
    for (const uint64_t frame : walk_and_name(snapshot_.start, instance->get(), names)) {
      const auto name = names.find(frame);
      if (!image || (name && name->line != 0)) ++named;
    }
    snapshot_.at_sample = take_scraps();
    return snapshot_;
  }

 private:
  struct File {
    Fd fd;
    elf::ElfFile elf;
    std::shared_ptr<runtime::Image> image;
    std::map<uint64_t, unwind::Chunk> chunks;
  };

  static File* file_at(const std::string& path) {
    static std::map<std::string, File> files;
    if (!path.starts_with('/')) return nullptr;
    if (!files.contains(path)) {
      Fd fd = must(open_regular(path));
      const auto elf = elf::ElfFile::open(fd.get());
      if (!elf) return nullptr;  // one of .NET's assemblies
      files.emplace(path, File{std::move(fd), *elf, runtime::recognise(*elf)});
    }
    return &files.at(path);
  }

  std::shared_ptr<runtime::Image> find_image() {
    for (const process::CodeMapping& mapping : mappings_) {
      const File* file = file_at(mapping.path);
      if (file == nullptr || !file->image) continue;
      snapshot_.runtime_file = mapping.path;
      snapshot_.runtime_base = mapping.start - mapping.file_offset;
      // A new one, whose caches cannot spare it a read.
      return runtime::recognise(file->elf);
    }
    return nullptr;
  }

  std::optional<wick_code> find_code(uint64_t address) {
    const auto mapping = std::ranges::find_if(
        mappings_, [&](const auto& each) { return address >= each.start && address < each.end; });
    if (mapping == mappings_.end()) return std::nullopt;
    File* file = file_at(mapping->path);
    if (file == nullptr) {
      return snapshot_.code[address] = {.frame = wick_frame(WICK_FRAME_ANONYMOUS, address)};
    }
    const uint64_t offset = address - mapping->start + mapping->file_offset;
    wick_code code{.frame = wick_file_frame(1, offset), .in_runtime = file->image != nullptr};
    const runtime::FileRange own = file->image ? file->image->own_code() : runtime::FileRange{};
    if (offset >= own.start && offset < own.end) return snapshot_.code[address] = code;
    const auto [chunk, is_new] = file->chunks.try_emplace(offset >> WICK_CHUNK_BITS);
    if (is_new) chunk->second = unwind::TableBuilder(file->elf).build(chunk->first);
    const auto last_row = static_cast<wick_row>(offset << WICK_CHUNK_BITS | 0xffff);
    const wick_row row = *std::prev(std::ranges::upper_bound(chunk->second.rows, last_row));
    code.rule = chunk->second.rules[row & 0xffff];
    return snapshot_.code[address] = code;
  }

  bool read(uint64_t address, std::span<uint8_t> into) {
    if (!memory_.read(address, into)) return false;
    if (!into.empty()) reads_.push_back({address, into.size()});
    return true;
  }

  Scraps take_scraps() {
    std::ranges::sort(reads_);
    reads_.erase(std::ranges::unique(reads_).begin(), reads_.end());
    Scraps scraps{.reads = std::exchange(reads_, {})};
    for (auto read = scraps.reads.begin(); read != scraps.reads.end();) {
      const uint64_t start = read->address;
      uint64_t end = start;
      for (; read != scraps.reads.end() && read->address <= end + margin_bytes; ++read) {
        end = std::max(end, read->address + read->size);
      }
      auto bytes = memory_.read_bytes(start, end + margin_bytes - start, UINT32_MAX);
      if (!bytes) bytes = memory_.read_bytes(start, end - start, UINT32_MAX);
      scraps.bytes[start] = bytes.value_or(std::string(end - start, '\0'));
    }
    return scraps;
  }

  runtime::Memory memory_;
  std::vector<process::CodeMapping> mappings_;
  std::vector<Extent> reads_;
  Snapshot snapshot_;
};

std::chrono::nanoseconds cpu_time_of(pid_t pid) {
  require(waitpid(pid, nullptr, WNOHANG) == 0, "the program is running");
  clockid_t clock = 0;
  timespec used{};
  require(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// Those that compile or collect garbage run only native code.
std::vector<pid_t> running_threads(pid_t pid) {
  std::vector<pid_t> threads;
  for (const auto& task : std::filesystem::directory_iterator(fmt::format("/proc/{}/task", pid))) {
    const std::string stat = read_file(task.path() / "stat", 4096).value_or("");
    if (stat.find(") R ") == std::string::npos || stat.find("Compiler") != std::string::npos) {
      continue;
    }
    threads.push_back(*parse_integer<pid_t>(task.path().filename().native()));
  }
  return threads;
}

}  // namespace

void record_snapshots(const std::string& name, const std::string& command) {
  const std::string line = "exec >/dev/null; exec " + command;
  const pid_t pid = fork();
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
    _exit(127);
  }
  int written = 0;
  size_t named = 0;
  for (auto stop = first_stop; stop < last_stop; stop = stop * 3 / 2) {
    while (cpu_time_of(pid) < stop) std::this_thread::sleep_for(2ms);
    const std::vector<pid_t> threads = running_threads(pid);
    // All of them, so that the heap holds still.
    kill(pid, SIGSTOP);
    require(waitpid(pid, nullptr, WUNTRACED) == pid);
    for (const pid_t tid : threads) {
      if (ptrace(PTRACE_SEIZE, tid, nullptr, nullptr) != 0) continue;
      require(waitpid(tid, nullptr, __WALL) == tid);
      if (const auto snapshot = Recorder(tid).record(named)) {
        write_file(fmt::format("{}-{}", name, ++written), encode(*snapshot));
      }
      ptrace(PTRACE_DETACH, tid, nullptr, nullptr);
    }
    kill(pid, SIGCONT);
  }
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  fmt::print(stderr, "{}: {} snapshots, {} frames\n", name, written, named);
  require(named > 0, command);
}

}  // namespace wick::fuzz
