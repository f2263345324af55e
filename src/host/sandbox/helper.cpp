#include "sandbox/helper.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "process/family.hpp"
#include "sandbox/sandbox.hpp"

namespace wick::sandbox {
namespace {

constexpr ChildOptions opener_options = {"wick-opener", 64 << 20};
// Both ends are running by then, and a message is at most 16 MiB.
constexpr Duration longest_transfer = std::chrono::seconds(10);

}  // namespace

Result<> Helper::start_children(bool with_parser) {
  if (!opener_ || !opener_->claim()) {
    opener_.reset();
    note_.reset(memfd_create("wick-opener", MFD_CLOEXEC));
    if (!note_) return fail_errno("cannot make a file in memory");
    opener_ = TRY(sandbox_.launch(Role::Opener, opener_options, note_.get()));
  }
  if (!with_parser || (parser_ && parser_->claim())) return {};
  parser_.reset();
  const Fd own_file = options_.open_own_file ? options_.open_own_file() : Fd();
  parser_ = TRY(sandbox_.launch(Role::Parser, options_.child, own_file.get()));
  return {};
}

Result<> Helper::begin(const Request& request, Duration patience) {
  mounts_.clear();
  for (const int handle : request.handles) {
    if (const auto status = cached_status(handle))
      mounts_.push_back({status->identity.device, status->mount_id});
  }
  wake_ups_.clear();
  asleep_ = {};
  const auto sent = start_children(request.needs_parser).and_then([&] {
    std::vector<int> fds = request.handles;
    if (request.needs_parser) fds.push_back(parser_->socket());
    return send_message(socket(), encode(sandbox_.refused_devices(patience)) + request.bytes, fds,
                        steady_now() + longest_transfer);
  });
  if (sent) return {};
  opener_.reset();
  return fail(ErrorKind::Unavailable, "{}", sent.error().message);
}

Result<Message> Helper::finish() {
  auto reply = receive_message(socket(), steady_now() + longest_transfer);
  if (!reply) {
    parser_.reset();
    return fail(ErrorKind::Unavailable, "the process that opens files was lost: {}",
                reply.error().message);
  }
  auto outcome = TRY(decode<Result<std::string>>(reply->bytes));
  if (!outcome && outcome.error().kind == ErrorKind::Invalid) parser_.reset();
  reply->bytes = TRY(std::move(outcome));
  return reply;
}

Duration Helper::look() {
  bool is_awake = false;
  std::string wake_ups;
  for (const auto* child : {opener_.get(), parser_.get()}) {
    if (child == nullptr) continue;
    const std::string pid = std::to_string(child->pid());
    // One that somebody has stopped is not waiting for a file.
    const std::string state = process::status_field(pid, "State").value_or("");
    is_awake = is_awake || state.find_first_of("RTt") == 0;
    wake_ups += process::status_field(pid, "voluntary_ctxt_switches").value_or("") + ' ';
  }
  const bool has_woken = !wake_ups_.empty() && wake_ups != wake_ups_;
  wake_ups_ = std::move(wake_ups);
  return asleep_ = is_awake || has_woken ? Duration() : asleep_ + between_looks;
}

std::vector<Mount> Helper::suspects() const {
  MountKey noted;
  read_at(note_.get(), 0, {reinterpret_cast<uint8_t*>(&noted), sizeof noted});
  const std::vector<Mount> all = list_mounts();
  if (noted.device != 0) return {find_mount(all, noted)};
  std::vector<Mount> found;
  found.reserve(mounts_.size());
  for (const MountKey key : mounts_) found.push_back(find_mount(all, key));
  if (std::ranges::any_of(found, &Mount::is_served)) {
    std::erase_if(found, [](const Mount& mount) { return !mount.is_served(); });
  }
  return found;
}

}  // namespace wick::sandbox
