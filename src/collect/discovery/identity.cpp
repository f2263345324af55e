#include "discovery/identity.hpp"

#include "base/text.hpp"

namespace wick::discovery {
namespace {

std::string service_name(const Place& place, const Program& program) {
  const Container& container = place.container;
  if (container.name.empty()) {
    return place.unit.empty() ? label_value(program.name)
                              : std::string(service_of_unit(place.unit));
  }
  if (container.pod_namespace.empty()) return container.name;
  return container.pod_namespace + "/" + container.name;
}

Labels discovered_labels(const Place& place, const Program& program) {
  const Container& container = place.container;
  const std::string_view tag = image_tag(container.image);
  const std::string service = service_name(place, program);
  Labels labels = {
      {"service_name", service.empty() ? "unnamed" : service},
      {"namespace", container.pod_namespace},
      {"pod", container.pod},
      {"container", container.name},
      {"unit", place.unit},
      {"runtime", program.runtime},
      {"version", tag.empty() ? program.version : std::string(tag)},
  };
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

Keys unsure_facts(const Place& place, Knowledge known) {
  Keys keys;
  if (known == Knowledge::Nothing) keys.insert({"unit", "cgroup"});
  if (known == Knowledge::Nothing || !place.is_settled) {
    keys.insert({"service_name", "namespace", "pod", "container", "image", "version"});
  }
  if (known == Knowledge::All) return keys;
  if (image_tag(place.container.image).empty()) keys.insert("version");
  if (known < Knowledge::Executable) keys.insert("executable");
  if (known == Knowledge::Name) return keys;
  if (known < Knowledge::Runtime) keys.insert("runtime");
  if (place.container.name.empty() && place.unit.empty()) keys.insert("service_name");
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
  return {std::move(place), std::move(program), std::move(labels), decision};
}

}  // namespace wick::discovery
