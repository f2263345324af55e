#include "discovery/container.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "discovery/cgroup_path.hpp"
#include "discovery/json_fields.hpp"

namespace wick::discovery {
namespace {

constexpr size_t max_value_bytes = 255;
constexpr size_t digest_digits = 12;

// For each of a container's fields, the paths that may hold it, best first.
struct ContainerPaths {
  std::initializer_list<std::string_view> name, image, pod, pod_namespace, digest;
};

std::optional<Container> container_in(const JsonFields& fields, const ContainerPaths& paths) {
  const auto first = [&](std::initializer_list<std::string_view> choices) {
    for (const std::string_view path : choices) {
      const auto found = fields.find(path);
      if (found != fields.end() && !found->second.empty()) return label_value(found->second);
    }
    return std::string();
  };
  Container container{first(paths.name), first(paths.image), first(paths.pod),
                      first(paths.pod_namespace)};
  container.digest = digest_in(first(paths.digest));
  if (container.digest.empty()) container.digest = digest_in(container.image);
  if (container.name.starts_with('/')) container.name.erase(0, 1);
  if (!container.pod.empty() && container.name == "POD") container.name.clear();
  if (container.name.empty() && container.pod.empty()) return std::nullopt;
  return container;
}

constexpr std::string_view compose_project = "Config|Labels|com.docker.compose.project";
constexpr std::string_view compose_service = "Config|Labels|com.docker.compose.service";
constexpr std::string_view ecs_family = "Config|Labels|com.amazonaws.ecs.task-definition-family";
constexpr std::string_view kamal_service = "Config|Labels|service";
constexpr std::string_view kamal_role = "Config|Labels|role";
constexpr std::string_view kamal_destination = "Config|Labels|destination";
constexpr std::string_view nomad_allocation = "Config|Labels|com.hashicorp.nomad.alloc_id";
constexpr std::string_view nomad_job = "Config|Env|NOMAD_JOB_NAME=";

// `labels` is the path of the object that holds them.
Source source_in(std::string_view json, std::string_view labels) {
  const std::string address = fmt::format("{}|{}", labels, source_label);
  const std::string revision = fmt::format("{}|{}", labels, revision_label);
  JsonFields fields = pick_json(json, {address, revision});
  return source_at(fields[address], fields[revision]);
}

std::string within(std::string_view group, std::string_view name) {
  return group.empty() || group == name ? std::string(name) : fmt::format("{}/{}", group, name);
}

// Empty if its own name serves, as one does that the user chose.
std::string orchestrated_service(JsonFields& fields, std::string_view name) {
  if (!fields[ecs_family].empty()) return within(fields[ecs_family], name);
  // "TASK-ALLOCATION". A periodic job's runs are called "JOB/periodic-TIME".
  if (const std::string& id = fields[nomad_allocation]; !id.empty() && name.ends_with("-" + id)) {
    const std::string_view job = fields[nomad_job];
    return within(job.substr(0, job.find('/')), name.substr(0, name.size() - id.size() - 1));
  }
  // "PROJECT-SERVICE-NUMBER", or with underscores. An id precedes that while it is replaced.
  for (const char joint : {'-', '_'}) {
    std::string service = fields[compose_project] + joint + fields[compose_service];
    const size_t at = service.size() > 1 ? name.find(service + joint) : name.npos;
    if (at == name.npos) continue;
    const std::string_view rest = name.substr(at + service.size() + 1);
    if (parse_integer<uint32_t>(rest)) return service;
    if (rest.starts_with(std::string("run") + joint)) return service + joint + "run";
  }
  // "SERVICE-ROLE-DESTINATION-VERSION".
  std::string service = fields[kamal_service] + '-' + fields[kamal_role];
  if (!fields[kamal_destination].empty()) service += '-' + fields[kamal_destination];
  return !fields[kamal_role].empty() && name.starts_with(service + '-') ? service : "";
}

}  // namespace

std::string digest_in(std::string_view text) {
  text = text.substr(text.rfind(':') + 1);
  return is_container_id(text) ? std::string(text.substr(0, digest_digits)) : "";
}

std::string label_value(std::string_view text) {
  return std::string(
      cut_utf8(repair_utf8(trim(text).substr(0, 2 * max_value_bytes)), max_value_bytes));
}

std::optional<Container> from_docker_config(std::string_view json) {
  // Swarm and ECS put a new id into each container's name, and the lasting name into a label.
  constexpr std::string_view in_pod = "Config|Labels|io.kubernetes.container.name";
  constexpr std::string_view in_swarm = "Config|Labels|com.docker.swarm.service.name";
  constexpr std::string_view in_ecs = "Config|Labels|com.amazonaws.ecs.container-name";
  constexpr std::string_view pod = "Config|Labels|io.kubernetes.pod.name";
  constexpr std::string_view space = "Config|Labels|io.kubernetes.pod.namespace";
  JsonFields fields =
      pick_json(json, {in_pod, in_swarm, in_ecs, "Name", "Config|Image", "Image", pod, space,
                       compose_project, compose_service, ecs_family, kamal_service, kamal_role,
                       kamal_destination, nomad_allocation, nomad_job});
  auto container = container_in(
      fields, {{in_pod, in_swarm, in_ecs, "Name"}, {"Config|Image"}, {pod}, {space}, {"Image"}});
  if (container) container->source = source_in(json, "Config|Labels");
  if (container && container->pod.empty())
    container->service = label_value(orchestrated_service(fields, container->name));
  return container;
}

std::optional<Container> from_oci_config(std::string_view json) {
  constexpr std::string_view cri_name = "annotations|io.kubernetes.cri.container-name";
  constexpr std::string_view cri_image = "annotations|io.kubernetes.cri.image-name";
  constexpr std::string_view cri_pod = "annotations|io.kubernetes.cri.sandbox-name";
  constexpr std::string_view cri_space = "annotations|io.kubernetes.cri.sandbox-namespace";
  constexpr std::string_view crio_name = "annotations|io.kubernetes.container.name";
  constexpr std::string_view crio_image = "annotations|io.kubernetes.cri-o.ImageName";
  constexpr std::string_view crio_pod = "annotations|io.kubernetes.pod.name";
  constexpr std::string_view crio_space = "annotations|io.kubernetes.pod.namespace";
  constexpr std::string_view nerdctl_name = "annotations|nerdctl/name";
  constexpr std::string_view crio_asked = "annotations|io.kubernetes.cri-o.Image";
  constexpr std::string_view crio_id = "annotations|io.kubernetes.cri-o.ImageRef";
  // CRI-O's ImageName is any one of the names that the image has on this node.
  return container_in(
      pick_json(json, {cri_name, cri_image, cri_pod, cri_space, crio_name, crio_asked, crio_image,
                       crio_id, crio_pod, crio_space, nerdctl_name}),
      {{cri_name, crio_name, nerdctl_name},
       {cri_image, crio_asked, crio_image},
       {cri_pod, crio_pod},
       {cri_space, crio_space},
       {crio_id}});
}

std::optional<Container> from_storage_list(std::string_view json, std::string_view id) {
  // Only this entry is parsed, since a host can list thousands.
  const size_t entry = json.find(fmt::format(R"({{"id":"{}")", id));
  if (entry == std::string_view::npos) return std::nullopt;
  JsonFields fields = pick_json(json.substr(entry), {"names", "metadata", "image"});
  fields.merge(pick_json(fields["metadata"], {"image-name"}));
  return container_in(fields, {{"names"}, {"image-name"}, {}, {}, {"image"}});
}

Source from_image_config(std::string_view json) {
  return source_in(json, "config|Labels");
}

// "POD_NAMESPACE_CONTAINER-ID.log"; none of the three names can hold an underscore.
std::optional<Container> from_log_link(std::string_view name, std::string_view id) {
  const size_t ending = name.rfind('-');
  if (ending == std::string_view::npos || !name.ends_with(".log") ||
      name.substr(ending + 1, name.size() - ending - 5) != id) {
    return std::nullopt;
  }
  const auto parts = split(name.substr(0, ending), '_');
  if (parts.size() != 3) return std::nullopt;
  return Container{label_value(parts[2]), {}, label_value(parts[0]), label_value(parts[1])};
}

// The kubelet mounts ".../pods/UID/containers/NAME/HASH" in each, for its termination message.
std::optional<Container> from_mounts(std::string_view mountinfo) {
  for (const std::string_view line : split(mountinfo, '\n')) {
    if (line.find("/containers/") == std::string_view::npos) continue;
    const auto fields = split(line, ' ');
    const auto names = split(fields.size() > 3 ? fields[3] : "", '/');
    const size_t size = names.size();
    if (size >= 5 && names[size - 5] == "pods" && names[size - 3] == "containers") {
      return Container{.name = label_value(names[size - 2]),
                       .pod_uid = label_value(names[size - 4])};
    }
  }
  return std::nullopt;
}

std::string_view image_tag(std::string_view image) {
  // A registry's name can hold a colon too, before its port.
  const std::string_view name = base_name(image.substr(0, image.find('@')));
  const size_t colon = name.find(':');
  if (colon == std::string_view::npos || image.starts_with("sha256:")) return {};
  const std::string_view tag = name.substr(colon + 1);
  const bool moves = tag.find_first_of("0123456789") == tag.npos || tag.find("latest") != tag.npos;
  return moves ? std::string_view() : tag;
}

std::string_view image_version(const Container& container) {
  const std::string_view tag = image_tag(container.image);
  return tag.empty() ? container.digest : tag;
}

}  // namespace wick::discovery
