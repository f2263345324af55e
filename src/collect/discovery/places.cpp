#include "discovery/places.hpp"

#include <fcntl.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/files.hpp"
#include "base/log.hpp"

namespace wick::discovery {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_mountinfo_bytes = 1 << 20;

// A runtime joins the cgroup before it has made the mounts, so the first misses say little. It may
// be sampled any number of times meanwhile, and all the misses of that time count as one.
constexpr Duration container_start = 5s;

Duration wait_after(unsigned misses) {
  if (misses > 0 && misses < 4) return {};
  return misses > 0 && misses < 8 ? 10s : 5min;
}

std::string own_host_name() {
  utsname host{};
  uname(&host);
  return label_value(host.nodename);
}

bool are_different(const std::string& one, const std::string& other) {
  const auto identity = [](const std::string& path) {
    return open_file(path, O_PATH).and_then([](const Fd& handle) {
      return sandbox::cached_status(handle.get());
    });
  };
  const auto first = identity(one);
  const auto second = identity(other);
  return first && second &&
         (first->identity.device != second->identity.device ||
          first->identity.inode != second->identity.inode);
}

bool says_more(const CgroupPath& one, const CgroupPath& other) {
  return std::pair(!one.container_ids.empty(), !one.unit.empty()) >
         std::pair(!other.container_ids.empty(), !other.unit.empty());
}

}  // namespace

Places::Places(const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox, std::string proc)
    : proc_(std::move(proc)),
      reader_(std::move(sandbox)),
      node_{{options.host_root}, options.container_dirs},
      own_{.pod = options.pod_name, .pod_namespace = options.pod_namespace},
      is_sidecar_(!options.pod_name.empty()) {
  if (options.host_root.empty()) node_.roots = {proc_ + "/self/root", proc_ + "/1/root"};
  if (const auto mounted = read_mounts("self")) {
    own_.pod_uid = mounted->pod_uid;
    if (own_.pod.empty()) own_.pod = own_host_name();
    if (own_.pod_namespace.empty()) {
      own_.pod_namespace = first_line(proc_ + "/self/root",
                                      "/var/run/secrets/kubernetes.io/serviceaccount/namespace");
    }
  }
  instance_ = options.pod_name.empty() ? node_name() : options.pod_name;
}

std::string Places::first_line(const std::string& root, const std::string& path) {
  const Fd top = open_file(root, O_PATH | O_DIRECTORY).value_or(Fd());
  const Fd file = reader_.locate(top.get(), path).value_or(Fd());
  const std::string text = reader_.read(file.get(), 0, 4096).value_or("");
  return text.starts_with('#') ? "" : label_value(text.substr(0, text.find('\n')));
}

// A container that sees the node's processes has a host name of its own, which each restart
// changes.
std::string Places::node_name() {
  const bool is_guest = are_different(proc_ + "/self/ns/uts", proc_ + "/1/ns/uts") &&
                        are_different(proc_ + "/self/root", proc_ + "/1/root");
  const std::string name = is_guest ? first_line(node_.roots.back(), "/etc/hostname") : "";
  return name.empty() || name.starts_with("localhost") ? own_host_name() : name;
}

std::shared_ptr<const Place> Places::find(const std::string& unified, const std::string& legacy,
                                          uint32_t pid, SteadyTime now) {
  const std::string key = unified + '\n' + legacy;
  Known* known = known_.find(key);
  if (known == nullptr) {
    CgroupPath path = parse_cgroup_path(unified);
    CgroupPath older = parse_cgroup_path(legacy);
    const bool is_legacy = says_more(older, path) || (unified.size() <= 1 && legacy.size() > 1);
    if (is_legacy) path = std::move(older);
    auto place =
        std::make_shared<Place>(Place{is_legacy ? legacy : unified, label_value(path.unit)});
    place->guest = label_value(path.guest);
    place->is_settled = path.container_ids.empty() && !is_sidecar_;
    known = &known_.insert(key, {std::move(place), std::move(path), now});
  }
  if (now >= known->look_again && now >= budget_.ready_at()) look_up(*known, pid, now);
  return known->place;
}

void Places::look_up(Known& known, uint32_t pid, SteadyTime now) {
  const SteadyTime start = steady_now();
  const uint64_t refusals = reader_.refusals();
  const Container found = find_container(known.path, pid);
  const bool has_read_all = reader_.refusals() == refusals;
  budget_.charge(now, steady_now() - start);

  const Container& before = known.place->container;
  // A container's files go before the last of its samples has been read.
  const bool is_less = (found.name.empty() && !before.name.empty()) ||
                       (found.pod.empty() && !before.pod.empty()) ||
                       (found.image.empty() && !before.image.empty()) ||
                       (found.digest.empty() && !before.digest.empty());
  if (!is_less && found != before) {
    known.place = std::make_shared<Place>(Place{known.place->cgroup, known.place->unit, found,
                                                known.place->is_settled, known.place->guest});
  }
  const Container& best = known.place->container;
  const bool is_whole = !best.name.empty() && (known.path.pod_uid.empty() || !best.pod.empty());
  known.misses = is_whole || known.path.container_ids.empty() ? 0 : known.misses + 1;
  if (now < known.first_seen + container_start) known.misses = std::min(known.misses, 1U);
  known.look_again = now + wait_after(known.misses);
  if (known.misses == 4 && best.pod.empty() && !std::exchange(has_warned_, true)) {
    log::info(
        "no runtime's files describe the container {:.12}, so it lacks some labels; "
        "--host-root and --container-dir say where to look",
        known.path.container_ids.front());
  }
  if (known.place->is_settled) return;
  if (is_whole || (has_read_all && is_nameless(known, pid, now))) {
    known.place = std::make_shared<Place>(
        Place{known.place->cgroup, known.place->unit, best, true, known.place->guest});
  } else if (known.path.container_ids.empty()) {
    known.look_again = now;
  }
}

// Finding no name says nothing of a container that is starting or gone, and a pod always has one.
bool Places::is_nameless(const Known& known, uint32_t pid, SteadyTime now) const {
  if (!known.path.container_ids.empty() && now < known.first_seen + container_start) return false;
  if (!known.path.pod_uid.empty() && known.place->container.pod.empty()) return false;
  return access(fmt::format("{}/{}", proc_, pid).c_str(), F_OK) == 0;
}

Container Places::find_container(const CgroupPath& path, uint32_t pid) {
  const std::vector<std::string>& ids = path.container_ids;
  std::optional<Container> found =
      ids.empty() ? std::nullopt : node_.find(ids.front(), path.user, reader_);
  if (!found && (!ids.empty() || is_sidecar_)) {
    found = read_mounts(std::to_string(pid));
    // The process has entered another container's mounts, or its id has changed hands.
    if (found && !path.pod_uid.empty() && found->pod_uid != path.pod_uid) found.reset();
  }
  // The files of a container within a container are not the node's.
  for (size_t i = 1; !found && i < ids.size(); ++i) found = node_.find(ids[i], path.user, reader_);

  Container container = found.value_or(Container());
  if (!path.pod_uid.empty()) container.pod_uid = path.pod_uid;
  if (container.pod.empty() && (own_.pod_uid.empty() || own_.pod_uid == container.pod_uid)) {
    container.pod = own_.pod;
    container.pod_namespace = own_.pod_namespace;
  }
  if (container.pod.empty() && container.name.empty()) container.pod_uid.clear();
  return container;
}

std::optional<Container> Places::read_mounts(std::string_view process) const {
  const std::string path = fmt::format("{}/{}/mountinfo", proc_, process);
  return from_mounts(read_file(path, max_mountinfo_bytes).value_or(""));
}

}  // namespace wick::discovery
