#include "perf_map/containers.hpp"

#include "discovery/identity.hpp"
#include "support/harness.hpp"

namespace wick::fuzz {
namespace {

enum TextKind : uint8_t { cgroup, docker, oci, storage, log_link, mounts, node_config, text_kinds };

const std::string example_id(64, 'a');

discovery::Options options_with_rules() {
  discovery::Options options;
  options.rules.rules.push_back({{must(discovery::Condition::parse("(.)(.*)"))},
                                 {{"service_name", "${2}${1}"}, {"from", "${cgroup}${image}"}}});
  return options;
}

void require_sound_labels(discovery::Place place) {
  static const discovery::Options options = options_with_rules();
  const auto identity =
      discovery::identify(std::make_shared<discovery::Place>(std::move(place)), {}, options);
  require(identity.labels.contains("service_name"));
  for (const auto& [key, value] : identity.labels) {
    require(!value.empty() && value.size() < 1024, key);
    require_valid_text(value);
  }
}

void read_cgroup(std::string_view text) {
  const discovery::CgroupPath path = discovery::parse_cgroup_path(text);
  for (const std::string& id : path.container_ids) {
    require(!id.empty() && !id.starts_with('.') && id.find('/') == std::string::npos, id);
  }
  require_sound_labels({std::string(text), discovery::label_value(path.unit)});
}

std::optional<discovery::Container> parse_as(uint8_t kind, std::string_view text) {
  if (kind == docker) return discovery::from_docker_config(text);
  if (kind == oci) return discovery::from_oci_config(text);
  if (kind == storage) return discovery::from_storage_list(text, "id");
  if (kind == log_link) return discovery::from_log_link(text, "id");
  if (kind == mounts) return discovery::from_mounts(text);
  return discovery::Container{discovery::label_value(discovery::docker_data_root(text) +
                                                     discovery::storage_graph_root(text) +
                                                     discovery::home_of(text, 7))};
}

}  // namespace

std::vector<std::string> container_seeds() {
  const std::string pod = "pod1544eb37_e4f7_49eb_8cc4_3d01c41be77b";
  return {
      bytes_of(cgroup) + "/user-7.slice/a.service/libpod-payload-" + example_id + "/run-u1.service",
      bytes_of(cgroup) + "/kubepods-" + pod + ".slice/crio-" + example_id + ".scope/default/x",
      bytes_of(cgroup) + "/system.slice/_sshd@1-10.0.0.1:22-10.0.0.2:3.service",
      bytes_of(docker) + R"({"Config":{"Env":["A=1"],"Image":"r:50/a:1@sha256:0","Labels":{)" +
          R"("io.kubernetes.pod.name":"p","io.kubernetes.container.name":"POD"}},"Name":"/w"})",
      bytes_of(oci) + R"({"a":[1,-2.5,null,true],"annotations":{"nerdctl/name":"\u00e9",)" +
          R"("io.kubernetes.pod.namespace":"n","io.kubernetes.cri.image-name":"a:latest"}})",
      bytes_of(storage) + R"([{"id":"id","names":["w"],"metadata":"{\"image-name\":\"a:1\"}"}])",
      bytes_of(log_link) + "pod_space_name-id.log",
      bytes_of(mounts) + "1 2 8:1 /var/pods/u/containers/c/7de6 /dev/termination-log rw - xfs\n",
      bytes_of(node_config) +
          "{\"data-root\":\"/d\"}\ngraphroot = \"/g\"\nu:x:7:7::/home/u:/bin/sh\n",
  };
}

void read_container_text(std::string_view input) {
  const uint8_t kind = take_choice(input) % text_kinds;
  if (kind == cgroup) return read_cgroup(input);
  if (auto container = parse_as(kind, input))
    require_sound_labels({.container = std::move(*container)});
}

}  // namespace wick::fuzz
