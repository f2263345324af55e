#include "heap/attacher.hpp"

#include <algorithm>
#include <set>

#include "base/log.hpp"
#include "heap/libraries.hpp"
#include "process/mappings.hpp"

template <>
inline constexpr auto wick::sandbox::fields<wick::heap::Allocator> =
    std::tuple(&wick::heap::Allocator::offsets);

namespace wick::heap {
namespace {

// Each call of malloc goes through the list of all processes that have a probe on it.
constexpr size_t max_probed_processes = 256;
constexpr size_t max_link_descriptors = 8192;
// The kernel removes these one at a time, and Wick cannot end before it has.
constexpr size_t max_event_descriptors = 512;

Result<Allocator> read_allocator(sandbox::Files files, bool is_program) {
  const auto file = elf::ElfFile::open(files[0]);
  if (!file || file->machine() != WICK_ELF_MACHINE) {
    if (!is_program) return Allocator{};
    return fail(ErrorKind::Failed, "it is not a 64-bit program for this processor");
  }
  Allocator allocator = TRY(find_allocator(*file, is_program));
  const std::string_view unnamed =
      is_program && allocator.size() == 0 ? unnamed_allocator(*file) : "";
  if (!unnamed.empty()) {
    return fail(ErrorKind::Failed,
                "it seems to have {} linked in, but no symbols for it. Run it unstripped", unnamed);
  }
  return allocator;
}

}  // namespace

Result<> Attacher::update(const wick_task_ids& ids, Attachment& attachment) {
  const wick_task_ids leader{ids.pid, ids.pid, ids.parent_pid};
  const auto mappings = TRY(process::read_code_mappings(ids.pid));
  const auto program = sampler::describe_file({leader, "exe"}, {});
  if (mappings.empty() || !program) return fail(ErrorKind::Gone, "it has ended");
  Result<> outcome = fail(ErrorKind::NoData,
                          "no malloc was found in it. A static program needs its symbols, so run "
                          "it unstripped");
  std::optional<Error> problem;
  for (const process::CodeMapping& mapping : mappings) {
    if (!mapping.path.starts_with('/')) continue;
    const sampler::FileUser user{leader, mapping.link};
    const auto key = sampler::describe_file(user, mapping.path);
    if (!key && errno == EPERM) {
      return fail(ErrorKind::Failed, "Wick needs CAP_CHECKPOINT_RESTORE to open its libraries");
    }
    if (!key) {
      if (!outcome) outcome = fail(ErrorKind::Gone, "its files are changing");
      continue;
    }
    const auto open = [&]() -> Result<Fd> {
      return TRY(sampler::if_described(sandbox::handle_through_proc(ids.pid, user.link), *key)).fd;
    };
    const auto has_one =
        cover(ids.pid, *key, equal_but_for_ctime(*key, *program), open, attachment);
    if (has_one && *has_one) outcome = {};
    if (!has_one && has_one.error().kind != ErrorKind::Gone) problem = has_one.error();
  }
  return problem ? Failure(*problem) : outcome;
}

void Attacher::anticipate(uint32_t pid, const std::string& path, Attachment& attachment) {
  const auto self = static_cast<uint32_t>(getpid());
  std::vector<Fd> files = likely_allocators(path, reader_);
  for (Fd& file : files) {
    const auto key = sampler::describe_file({{self, self}, fmt::format("fd/{}", file.get())}, {});
    if (key)
      cover(pid, *key, &file == &files.back(), [&file] { return std::move(file); }, attachment);
  }
}

Result<bool> Attacher::cover(uint32_t pid, const wick_file_key& key, bool is_program,
                             const Open& open, Attachment& attachment) {
  // Probes stay on an inode through a chmod or a rename, and a second set would count twice.
  const auto is_it = [&key](const wick_file_key& other) { return equal_but_for_ctime(key, other); };
  if (std::ranges::any_of(attachment.files, is_it)) return true;
  Fd file;
  const Result<Allocator>* allocator = files_.find(key);
  if (allocator == nullptr) {
    file = TRY(open());
    auto reply = reader_.run(sandbox::in_parser<read_allocator>({file.get()}, is_program));
    if (!reply && reply.error().kind != ErrorKind::Invalid) return Failure(reply.error());
    Result<Allocator> found = reply ? std::move(*reply) : Failure(reply.error());
    if (found && (found->offsets.size() != role_count || found->size() > max_places)) {
      found = fail(ErrorKind::Invalid, "its parser is confused");
    }
    allocator = &files_.insert(key, std::move(found));
  }
  if (!*allocator) return Failure(allocator->error());
  if ((*allocator)->size() == 0) return false;
  if (!file) file = TRY(open());
  TRY(attach(pid, file.get(), **allocator, attachment));
  processes_ += attachment.files.empty() ? 1 : 0;
  attachment.files.push_back(key);
  return true;
}

Result<> Attacher::attach(uint32_t pid, int file, const Allocator& allocator,
                          Attachment& attachment) {
  const size_t needed = uprobes_.has_links() ? role_count : allocator.size();
  const size_t most = uprobes_.has_links() ? max_link_descriptors : max_event_descriptors;
  if (descriptors_ + closer_.pending() + needed > most ||
      (attachment.files.empty() && processes_ >= max_probed_processes)) {
    return fail(ErrorKind::Failed, "too many processes have probes already. Narrow the scope");
  }
  // The kernel reads each probed page on this thread, so a helper has to get it first.
  std::set<uint64_t> pages;
  for (const auto& offsets : allocator.offsets) {
    for (const uint64_t offset : offsets) pages.insert(offset - offset % WICK_PAGE_BYTES);
  }
  for (const uint64_t page : pages) TRY(reader_.read(file, page, 1));
  std::vector<Fd> descriptors;
  for (size_t role = 0; role < role_count; ++role) {
    if (programs_.at(role) < 0) continue;
    auto attached =
        uprobes_.attach(programs_.at(role), pid, file, allocator.offsets.at(role), descriptors);
    if (attached) continue;
    closer_.close(std::move(descriptors));
    return attached;
  }
  log::debug("{} probes are in process {}", allocator.size(), pid);
  descriptors_ += descriptors.size();
  std::ranges::move(descriptors, std::back_inserter(attachment.descriptors));
  return {};
}

void Attacher::detach(Attachment& attachment) {
  processes_ -= attachment.files.empty() ? 0 : 1;
  descriptors_ -= attachment.descriptors.size();
  closer_.close(std::exchange(attachment, {}).descriptors);
}

}  // namespace wick::heap
