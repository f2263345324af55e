#include "doctor/examined_process.hpp"

#include <elf.h>

#include <filesystem>
#include <set>

#include "base/text.hpp"
#include "process/family.hpp"
#include "process/mappings.hpp"
#include "sampler/file_jobs.hpp"
#include "sandbox/reader.hpp"

namespace wick::doctor {
namespace {

constexpr size_t max_examined_files = 4096;
constexpr const char* access_fix =
    "Run as root, or grant CAP_SYS_PTRACE, CAP_DAC_READ_SEARCH and CAP_CHECKPOINT_RESTORE. "
    "AppArmor or SELinux must allow ptrace reads too.";
constexpr const char* mount_fix = "Bring back the server or disk behind that path.";

struct ExaminedProcess {
  uint32_t pid = 0;
  uint32_t tid = 0;
  std::string title;
  std::vector<process::CodeMapping> mappings;
  sandbox::Reader reader{std::make_shared<sandbox::Sandbox>()};
};

// Through another thread if the main one has exited.
Result<> find_mappings(ExaminedProcess& target) {
  std::error_code error;
  const std::filesystem::directory_iterator end;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", target.pid), error);
       !error && task != end && target.mappings.empty(); task.increment(error)) {
    target.tid = parse_integer<uint32_t>(task->path().filename().native()).value_or(target.pid);
    target.mappings = TRY(process::read_code_and_executable(target.tid));
  }
  if (error) return system_failure(error.value(), "cannot list its threads");
  return {};
}

bool is_32_bit(ExaminedProcess& target) {
  const Fd executable = sandbox::handle_through_proc(target.tid, "exe").value_or(Fd());
  return target.reader.read(executable.get(), EI_CLASS, 1) == std::string(1, ELFCLASS32);
}

// `number` tells the file from the process's others.
Result<sampler::Inspection> inspect_mapped(ExaminedProcess& target,
                                           const process::CodeMapping& mapping, uint32_t number) {
  auto file = sandbox::handle_through_proc(target.tid, mapping.link);
  if (!file) {
    const Fd root = TRY(sandbox::handle_through_proc(target.tid, "root"));
    file = TRY(target.reader.locate(root.get(), mapping.path));
  }
  return target.reader.run(sampler::inspection_job(file->get(), number, false));
}

Finding examine_runtime(ExaminedProcess& target, runtime::Image& image,
                        const process::CodeMapping& mapping) {
  const std::string found = fmt::format("{} runs {}", target.title, image.label());
  auto memory = runtime::Memory::open(target.tid, &target.reader);
  if (!memory) {
    return {Severity::Problem, "runtime",
            fmt::format("{}, whose frames cannot be read: {}", found, memory.error().message),
            access_fix};
  }
  const runtime::Process process{target.pid, mapping.start - mapping.file_offset,
                                 std::move(*memory)};
  const auto instance = image.attach(process);
  if (instance) return {Severity::Ok, "runtime", found + ", in a version that Wick reads"};
  if (instance.error().kind == ErrorKind::Unavailable) {
    return {Severity::Warning, "runtime", fmt::format("{}: {}", found, instance.error().message),
            "Try again once it has started."};
  }
  // The runtime's own message holds the remedy.
  return {Severity::Problem, "runtime", target.title + " keeps only its native frames",
          "Because " + instance.error().message + "."};
}

std::vector<Finding> examine_files(ExaminedProcess& target) {
  std::set<std::string_view> seen;
  std::vector<std::string> failures;
  const char* fix = access_fix;
  std::optional<Finding> hosted;
  for (const process::CodeMapping& mapping : target.mappings) {
    if (seen.size() == max_examined_files) break;
    if (!mapping.path.starts_with('/') || !seen.insert(mapping.path).second) continue;
    const auto file = inspect_mapped(target, mapping, seen.size());
    if (!file) {
      failures.push_back(fmt::format("{}: {}", mapping.path, file.error().message));
      if (failures.size() == 1 && file.error().kind == ErrorKind::Unavailable) fix = mount_fix;
    }
    if (!file || hosted) continue;
    const auto image = file->runtime ? runtime::make_image(*file->runtime) : nullptr;
    if (image) hosted = examine_runtime(target, *image, mapping);
  }
  std::vector<Finding> findings;
  if (failures.empty()) {
    findings.push_back({Severity::Ok, "files",
                        fmt::format("{}: every file with its code can be read", target.title)});
  } else {
    findings.push_back({Severity::Problem, "files",
                        fmt::format("{}: {} of its {} files cannot be read: {}", target.title,
                                    failures.size(), seen.size(), failures.front()),
                        fix});
  }
  if (hosted) findings.push_back(std::move(*hosted));
  return findings;
}

}  // namespace

std::vector<Finding> examine_process(uint32_t pid) {
  const std::string name = process::status_field(std::to_string(pid), "Name").value_or("?");
  ExaminedProcess target{pid, pid, fmt::format("process {} ({})", pid, name)};
  if (const auto found = find_mappings(target); !found) {
    const bool is_gone = found.error().kind == ErrorKind::Gone;
    return {{Severity::Problem, "files", fmt::format("{}: {}", target.title, found.error().message),
             is_gone ? "It has ended; pick another." : access_fix}};
  }
  if (target.mappings.empty()) {
    return {{Severity::Warning, "files", target.title + " is a kernel thread, or has ended",
             "Kernel threads have only kernel frames, under the service \"kernel\"."}};
  }
  if (is_32_bit(target)) {
    return {{Severity::Problem, "files", target.title + " is a 32-bit program",
             "Only its kernel frames are walked. Use a 64-bit build."}};
  }
  return examine_files(target);
}

}  // namespace wick::doctor
