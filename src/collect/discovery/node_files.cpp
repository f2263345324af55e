#include "discovery/node_files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <memory>

#include "base/files.hpp"
#include "base/text.hpp"
#include "discovery/cgroup_path.hpp"
#include "discovery/containerd.hpp"
#include "discovery/json_fields.hpp"

template <>
inline constexpr auto wick::sandbox::fields<wick::discovery::Source> =
    std::tuple(&wick::discovery::Source::repository, &wick::discovery::Source::git_ref);
template <>
inline constexpr auto wick::sandbox::fields<wick::discovery::Container> =
    std::tuple(&wick::discovery::Container::name, &wick::discovery::Container::image,
               &wick::discovery::Container::pod, &wick::discovery::Container::pod_namespace,
               &wick::discovery::Container::pod_uid, &wick::discovery::Container::service,
               &wick::discovery::Container::digest, &wick::discovery::Container::source);

namespace wick::discovery {
namespace {

constexpr size_t max_node_file_bytes = 8 << 20;
constexpr size_t max_directory_names = 16384;

constexpr std::array usual_state_dirs = {
    "/var/lib/docker",
    "/run/containerd",
    // CRI-O describes a container in both, and only the first leads to its image.
    "/var/lib/containers/storage",
    "/run/containers/storage",
    "/run/k3s/containerd",
    "/run/k0s/containerd",
    "/var/snap/docker/common/var-lib-docker",
    "/var/snap/microk8s/common/run/containerd",
};

template <auto parse, typename... Arguments>
auto parse_text(sandbox::Files files, const Arguments&... arguments) {
  return parse(read_all(files[0], max_node_file_bytes).value_or(""), arguments...);
}

Container parse_database(sandbox::Files files, const std::string& space, const std::string& id,
                         const Container& container) {
  return with_image_record(files[0], space, id, container);
}

Result<std::vector<std::string>> list_names(sandbox::Opener& opener) {
  TRY(opener.enter(opener.handle(0)));
  const std::string path = fmt::format("/proc/self/fd/{}", opener.handle(0));
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  std::vector<std::string> names;
  while (directory && names.size() < max_directory_names) {
    const dirent* entry = readdir(directory.get());
    if (entry == nullptr) break;
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

// A directory out of which no symbolic link leads. One that is missing has nothing in it.
class Tree {
 public:
  Tree(Fd handle, sandbox::Reader& reader) : handle_(std::move(handle)), reader_(reader) {}

  Tree below(const std::string& path) const { return {locate(path), reader_}; }

  // What `parse` makes of the open file.
  template <auto parse>
  auto open(const std::string& path, const auto&... arguments) const {
    const Fd file = locate(path);
    return reader_.run(sandbox::in_parser<parse>({file.get()}, arguments...));
  }

  // What `parse` makes of a file's text.
  template <auto parse, typename... Arguments>
  auto read(const std::string& path, const Arguments&... arguments) const {
    auto value = open<parse_text<parse, Arguments...>>(path, arguments...);
    return value.value_or(typename decltype(value)::value_type());
  }

  std::vector<std::string> list(const std::string& path) const {
    const Fd directory = locate(path);
    return reader_.run(sandbox::in_opener<list_names>({directory.get()}))
        .value_or(std::vector<std::string>());
  }

 private:
  Fd locate(const std::string& path) const {
    return handle_ ? reader_.locate(handle_.get(), path).value_or(Fd()) : Fd();
  }

  Fd handle_;
  sandbox::Reader& reader_;
};

std::optional<Container> from_task_config(std::string_view config, const std::string& id) {
  if (auto container = from_oci_config(config)) return container;
  if (!config.empty() && !is_container_id(id)) return Container{label_value(id)};
  return std::nullopt;
}

std::optional<Container> in_containerd(const Tree& root, const std::string& tasks,
                                       const std::string& id) {
  // `work` links to a folder of the same name in containerd's data directory, wherever that is.
  constexpr const char* database = "/work/../../../io.containerd.metadata.v1.bolt/meta.db";
  for (const std::string& space : root.list(tasks)) {
    const std::string task = fmt::format("{}/{}/{}", tasks, space, id);
    if (const auto found = root.read<from_task_config>(task + "/config.json", id))
      return root.open<parse_database>(task + database, space, id, *found).value_or(*found);
  }
  return std::nullopt;
}

Source source_of_image(const Tree& images, const std::string& digest) {
  for (const std::string& image : images.list(".")) {
    if (digest.empty() || !image.starts_with(digest)) continue;
    // The configuration is among the files whose names are in base64.
    for (const std::string& name : images.list(image)) {
      if (!name.starts_with('=')) continue;
      Source source = images.read<from_image_config>(fmt::format("{}/{}", image, name));
      if (source != Source()) return source;
    }
  }
  return {};
}

// CRI-O and Podman share this layout.
std::optional<Container> in_storage(const Tree& state, const std::string& driver,
                                    const std::string& id) {
  const Tree containers = state.below(driver + "-containers");
  auto listed = containers.read<from_storage_list>("containers.json", id);
  if (!listed) listed = containers.read<from_storage_list>("volatile-containers.json", id);
  auto container = containers.read<from_oci_config>(id + "/userdata/config.json");
  if (!container) container = listed;
  if (listed) container->source = source_of_image(state.below(driver + "-images"), listed->digest);
  return container;
}

// What it holds tells which runtime's it is.
std::optional<Container> in_state_dir(const Tree& root, const std::string& dir,
                                      const std::string& id) {
  const Tree state = root.below(dir);
  const std::string docker_config = fmt::format("containers/{}/config.v2.json", id);
  for (const std::string& name : state.list(".")) {
    std::optional<Container> container;
    if (name == "containers") {
      container = state.read<from_docker_config>(docker_config);
    } else if (name.find_first_not_of("0123456789.") == std::string::npos) {
      // UID.GID, where Docker remaps users.
      container = state.below(name).read<from_docker_config>(docker_config);
    } else if (name == "io.containerd.runtime.v2.task") {
      container = in_containerd(root, fmt::format("{}/{}", dir, name), id);
    } else if (name.ends_with("-containers")) {
      container = in_storage(state, name.substr(0, name.rfind('-')), id);
    }
    if (!container) continue;
    auto& [own_name, image, pod, pod_namespace, pod_uid, service, digest, source] = *container;
    for (auto* text : {&own_name, &image, &pod, &pod_namespace, &pod_uid, &service, &digest})
      *text = label_value(*text);
    source = source_at(source.repository, source.git_ref);
    return container;
  }
  return std::nullopt;
}

std::vector<std::string> configured_state_dirs(const Tree& root, std::optional<uint32_t> user) {
  std::vector<std::string> dirs = {root.read<docker_data_root>("/etc/docker/daemon.json"),
                                   root.read<storage_graph_root>("/etc/containers/storage.conf")};
  const std::string home = user ? root.read<home_of>("/etc/passwd", *user) : "";
  if (!home.empty()) {
    dirs.push_back(home + "/.local/share/containers/storage");
    dirs.push_back(home + "/.local/share/docker");
  }
  return dirs;
}

std::optional<Container> in_any(const Tree& root, const auto& state_dirs, const std::string& id) {
  for (const auto& dir : state_dirs) {
    if (auto container = in_state_dir(root, dir, id)) return container;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Container> NodeFiles::find(const std::string& id, std::optional<uint32_t> user,
                                         sandbox::Reader& reader) const {
  for (const std::string& path : roots) {
    const Tree root(open_file(path, O_PATH | O_DIRECTORY).value_or(Fd()), reader);
    if (auto found = in_any(root, state_dirs, id)) return found;
    if (auto found = in_any(root, usual_state_dirs, id)) return found;
    if (auto found = in_any(root, configured_state_dirs(root, user), id)) return found;
    // Any runtime under a kubelet, but without the image.
    for (const std::string& link : root.list("/var/log/containers")) {
      if (auto found = from_log_link(link, id)) return found;
    }
  }
  return std::nullopt;
}

std::string docker_data_root(std::string_view daemon_json) {
  return pick_json(daemon_json, {"data-root"})["data-root"];
}

std::string storage_graph_root(std::string_view storage_conf) {
  for (const std::string_view line : split(storage_conf, '\n')) {
    const auto parts = split(line, '"');
    if (parts.size() >= 3 && trim(parts[0].substr(0, parts[0].find('='))) == "graphroot") {
      return std::string(parts[1]);
    }
  }
  return {};
}

// Not getpwuid: this is the node's file, and a name service could keep the collector waiting.
std::string home_of(std::string_view passwd, uint32_t user) {
  for (const std::string_view line : split(passwd, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() == 7 && parse_integer<uint32_t>(fields[2]) == user)
      return std::string(fields[5]);
  }
  return {};
}

}  // namespace wick::discovery
