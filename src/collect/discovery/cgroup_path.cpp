#include "discovery/cgroup_path.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "process/cgroups.hpp"

namespace wick::discovery {
namespace {

constexpr size_t id_digits = 64;
constexpr size_t max_nested_containers = 3;
constexpr std::string_view service_suffix = ".service";

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == std::string_view::npos;
}

// "ID", "docker-ID.scope", "libpod-payload-ID" or "POD.slice:cri-containerd:ID".
std::string_view container_id_in(std::string_view name, std::string_view parent) {
  // `ctr run` takes any name for an id.
  if (parent == "default" && !name.starts_with('.') && !name.ends_with(service_suffix)) return name;
  if (name.ends_with(".scope")) name = name.substr(0, name.rfind('.'));
  // conmon watches a container from outside it.
  if (name.find("conmon-") != std::string_view::npos) return {};
  const std::string_view id = name.substr(name.find_last_of("-:") + 1);
  return is_container_id(id) ? id : std::string_view();
}

// "podUID", or "kubepods-burstable-podUID.slice" with underscores for dashes. A static pod has a
// hash of 32 digits.
std::string pod_uid_in(std::string_view name) {
  name = name.substr(0, name.find(".slice"));
  const size_t start = name.rfind("pod");
  if (start == std::string_view::npos || (start > 0 && name[start - 1] != '-')) return {};
  std::string uid(name.substr(start + 3));
  std::ranges::replace(uid, '_', '-');
  return (uid.size() == 32 || uid.size() == 36) && is_made_of(uid, "0123456789abcdef-") ? uid : "";
}

std::optional<uint32_t> user_in(std::string_view name) {
  if (!name.starts_with("user-") || !name.ends_with(".slice")) return std::nullopt;
  return parse_integer<uint32_t>(name.substr(5, name.rfind('.') - 5));
}

// systemd-run makes up "run-u12", "run-p34-i56" and "run-rHEX". Podman's health checks start with
// their container's id.
bool has_made_up_name(std::string_view unit) {
  const std::string_view name = unit.substr(0, unit.size() - service_suffix.size());
  if (name.starts_with("run-r"))
    return name.size() == 37 && is_made_of(name.substr(5), "0123456789abcdef");
  if (name.starts_with("run-u")) return is_made_of(name.substr(5), "0123456789");
  if (name.starts_with("run-p")) return is_made_of(name.substr(5), "0123456789-i");
  return is_container_id(name.substr(0, id_digits));
}

// A socket with Accept=yes starts "sshd@12-10.0.0.1:22-10.0.0.9:50312" or "dump@3-812-0".
std::string without_connection(std::string unit) {
  const size_t at = unit.find('@');
  if (at == std::string::npos) return unit;
  const std::string instance = unit.substr(at + 1, unit.size() - service_suffix.size() - at - 1);
  const size_t dash = instance.find('-');
  const bool is_counted =
      dash != std::string::npos && is_made_of(instance.substr(0, dash), "0123456789");
  const bool has_peer = instance.find(':') != std::string::npos ||
                        (is_made_of(instance, "0123456789-_") && instance.rfind('-') != dash);
  return is_counted && has_peer ? unit.substr(0, at + 1).append(service_suffix) : unit;
}

// "lxc.payload.NAME", "lxc/NAME", "machine-NAME.scope/payload" or
// "systemd-nspawn@NAME.service/payload".
std::string guest_in(std::string_view name, std::string_view parent) {
  if (name.starts_with("lxc.payload."))
    return std::string(name.substr(std::strlen("lxc.payload.")));
  if (parent == "lxc" || parent == "lxc.payload") return std::string(name);
  if (name != "payload" ||
      (!parent.starts_with("machine-") && !parent.starts_with("systemd-nspawn@")))
    return {};
  parent = parent.substr(0, parent.rfind('.'));
  std::string guest(parent.substr(parent.find(parent.starts_with("machine-") ? '-' : '@') + 1));
  for (size_t at = 0; (at = guest.find("\\x2d")) != std::string::npos;) guest.replace(at, 4, "-");
  return guest;
}

}  // namespace

bool is_container_id(std::string_view text) {
  return text.size() == id_digits && is_made_of(text, "0123456789abcdef");
}

CgroupPath parse_cgroup_path(std::string_view path) {
  CgroupPath parsed;
  std::string_view units = path;
  std::string_view parent;
  for (const std::string_view name : split(path, '/')) {
    if (std::string uid = pod_uid_in(name); !uid.empty()) parsed.pod_uid = std::move(uid);
    if (!parsed.user && parsed.container_ids.empty()) parsed.user = user_in(name);
    if (const std::string_view id = container_id_in(name, parent); !id.empty()) {
      parsed.container_ids.emplace(parsed.container_ids.begin(), id);
      // A service above a container is its runtime's, except that Podman splits a service's own.
      if (!name.starts_with("libpod-payload-")) units = {name.end(), path.end()};
    }
    if (std::string guest = guest_in(name, parent); !guest.empty() && parsed.guest.empty()) {
      parsed.guest = std::move(guest);
      units = {name.end(), path.end()};
    }
    parent = name;
  }
  parsed.container_ids.resize(std::min(parsed.container_ids.size(), max_nested_containers));
  const auto unit = process::service_unit(units);
  if (unit && !has_made_up_name(*unit)) parsed.unit = without_connection(*unit);
  return parsed;
}

std::string_view service_of_unit(std::string_view unit) {
  unit = unit.substr(0, unit.rfind('.'));
  if (unit.size() > 1 && unit.ends_with('@')) unit.remove_suffix(1);
  return unit;
}

}  // namespace wick::discovery
