#include "discovery/identity.hpp"

#include "base/text.hpp"
#include "discovery/workload.hpp"
#include "profile/own_code.hpp"

namespace wick::discovery {
namespace {

// Each program that these start is an application of its own.
bool is_process_manager(std::string_view unit) {
  return unit.starts_with("pm2-") || unit == "pm2" || unit == "supervisor" || unit == "supervisord";
}

// Empty if the program names it.
std::string service_of_place(const Place& place) {
  const Container& container = place.container;
  if (container.name.empty()) {
    const std::string_view unit = service_of_unit(place.unit);
    return is_process_manager(unit) ? "" : std::string(unit);
  }
  if (!container.service.empty()) return container.service;
  if (container.pod_namespace.empty()) return container.name;
  return container.pod_namespace + "/" + service_in_pod(container.pod, container.name);
}

std::string service_name(const Place& place, const Program& program) {
  std::string name = service_of_place(place);
  if (name.empty()) {
    name = label_value(program.name);
  } else if (program.runtime == "php" && program.name.starts_with("php-fpm/")) {
    // Each pool is an application of its own.
    name += label_value(program.name.substr(program.name.find('/')));
  }
  return place.guest.empty() ? name : place.guest + "/" + name;
}

Labels discovered_labels(const Place& place, const Program& program) {
  const Container& container = place.container;
  const std::string_view tag = image_version(container);
  const std::string service = service_name(place, program);
  const Source source = likeliest_source(
      source_of_module(program.runtime == "go" ? program.own_code : "", program.go_revision),
      container.source);
  Labels labels = {
      {"service_name", service.empty() ? "unnamed" : service},
      {"namespace", container.pod_namespace},
      {"pod", container.pod},
      {"workload", std::string(workload_of(container.pod))},
      {"container", container.name.empty() ? place.guest : container.name},
      {"unit", place.unit},
      {"runtime", program.runtime},
      {std::string(own_code_label), program.own_code},
      {"version", tag.empty() ? program.version : std::string(tag)},
      {"service_repository", source.repository},
      {"service_git_ref", source.git_ref},
  };
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

Keys unsure_facts(const Place& place, Knowledge known) {
  Keys keys;
  if (known == Knowledge::Nothing) keys.insert({"unit", "cgroup"});
  if (known == Knowledge::Nothing || !place.is_settled) {
    keys.insert({"service_name", "namespace", "pod", "workload", "container", "image", "version"});
  }
  if (known == Knowledge::All) return keys;
  if (image_version(place.container).empty()) keys.insert("version");
  if (known < Knowledge::Executable) keys.insert("executable");
  if (known == Knowledge::Name) return keys;
  if (known < Knowledge::Runtime) keys.insert("runtime");
  if (service_of_place(place).empty()) keys.insert("service_name");
  return keys;
}

}  // namespace

Identity identify(std::shared_ptr<const Place> place, Program program, const Options& options) {
  Facts facts = discovered_labels(*place, program);
  Labels labels = options.labels;
  labels.insert(facts.begin(), facts.end());
  facts.insert({{"process", repair_utf8(program.process)},
                {"executable", repair_utf8(program.executable)},
                {"cgroup", repair_utf8(place->cgroup)},
                {"image", place->container.image}});
  const Decision decision =
      options.rules.apply(std::move(facts), unsure_facts(*place, program.known), labels);
  // --service is for every process, whatever a rule says.
  if (const auto fixed = options.labels.find("service_name"); fixed != options.labels.end()) {
    labels["service_name"] = fixed->second;
  }
  const bool is_named_by_place =
      !service_of_place(*place).empty() && !options.labels.contains("service_name");
  const auto version = labels.find("version");
  const bool is_its_own = version == labels.end() || version->second == program.version;
  return {std::move(place), std::move(program), std::move(labels),
          decision,         is_named_by_place,  is_its_own};
}

}  // namespace wick::discovery
