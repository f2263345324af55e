#include "cli/discovery_flags.hpp"

#include <fcntl.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "discovery/container.hpp"

namespace wick::cli {
namespace {

// The server takes 30 labels of 2,048 bytes, and Wick adds its own.
constexpr size_t max_fixed_labels = 18;
constexpr size_t max_label_bytes = 1024;

Result<> check_labels(const Labels& labels) {
  if (labels.size() > max_fixed_labels) {
    return fail(ErrorKind::Invalid, "--label: at most {} labels can be added", max_fixed_labels);
  }
  for (const auto& [key, value] : labels) {
    if (key.starts_with("__") || key.find('.') != std::string::npos) {
      return fail(ErrorKind::Invalid,
                  "--label: Pyroscope would drop or rename \"{}\"; use a key without dots or a "
                  "leading __",
                  key);
    }
    if (key.size() > max_label_bytes || value.size() > max_label_bytes) {
      return fail(ErrorKind::Invalid, "the label {} is longer than {} bytes", cut_utf8(key, 40),
                  max_label_bytes);
    }
  }
  return {};
}

Settings::Assign label_setter(Labels& labels, const char* key) {
  return [&labels, key](std::string_view value) -> Result<> {
    if (!trim(value).empty()) labels[key] = repair_utf8(trim(value));
    return {};
  };
}

Settings::Assign condition_adder(std::vector<discovery::Condition>& conditions) {
  return [&conditions](std::string_view text) -> Result<> {
    conditions.push_back(TRY(discovery::Condition::parse(text)));
    return {};
  };
}

Result<discovery::Rule> parse_rename(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0 || trim(text.substr(equals + 1)).empty()) {
    return fail(ErrorKind::Invalid, "\"{}\" is not REGEX=NAME", text);
  }
  discovery::Rule rule;
  rule.match.push_back(TRY(discovery::Condition::parse(text.substr(0, equals))));
  rule.labels["service_name"] = text.substr(equals + 1);
  TRY(rule.check());
  return rule;
}

}  // namespace

void DiscoveryFlags::declare(Settings& settings) {
  const auto named = [&](const char* name, const char* key, const char* help) {
    settings.custom(name, label_setter(named_, key), help).shown_as("NAME");
  };
  named("service", "service_name", "Give every process this service name");
  named("project", "project", "Set the label project");
  named("instance", "instance", "Set the label instance, in place of the host name");
  settings.labels("label", options_.labels, "Add this label to every profile");
  settings.text("pod-name", options_.pod_name, "In a sidecar, its pod's name").shown_as("NAME");
  settings.text("pod-namespace", options_.pod_namespace, "In a sidecar, its pod's namespace")
      .shown_as("NAME");
  settings
      .text("host-root", options_.host_root,
            "Where the node's files are mounted, for container names")
      .shown_as("DIR");
  settings
      .list("container-dir", options_.container_dirs,
            "One more directory in which a container runtime keeps its state")
      .shown_as("DIR");
  declare_rules(settings);
}

void DiscoveryFlags::declare_rules(Settings& settings) {
  settings
      .custom_list("include", condition_adder(options_.rules.include),
                   "Keep only processes that match, such as unit=nginx.service")
      .shown_as("[KEY=]REGEX");
  settings
      .custom_list("exclude", condition_adder(options_.rules.exclude),
                   "Leave out processes that match, such as namespace=kube-system")
      .shown_as("[KEY=]REGEX");
  const auto add_rename = [this](std::string_view text) -> Result<> {
    renames_.push_back(TRY(parse_rename(text)));
    return {};
  };
  settings.custom_list("rename", add_rename, "Give the services that match this name")
      .shown_as("[KEY=]REGEX=NAME");
  settings
      .tables("rule",
              [this](std::string_view name, Settings& table) {
                discovery::Rule& rule = rules_.emplace_back();
                has_named_rule_ |= !name.empty();
                table.custom_list("match", condition_adder(rule.match), "What must all hold");
                // Keys are assigned in alphabetical order, so `label` does not clear what `service`
                // has set.
                table.labels("label", rule.labels, "Labels for those processes");
                table.custom("service", label_setter(rule.labels, "service_name"),
                             "Their service name");
                table.boolean("exclude", rule.exclude, "Leave them out");
              })
      .shown_as("[[rule]]");
}

Result<discovery::Options> DiscoveryFlags::options() const {
  discovery::Options options = options_;
  for (const auto& [key, value] : named_) options.labels[key] = value;
  TRY(check_labels(options.labels));
  options.pod_name = discovery::label_value(options.pod_name);
  options.pod_namespace = discovery::label_value(options.pod_namespace);
  if (!options.host_root.empty()) {
    const auto root = open_file(options.host_root, O_PATH | O_DIRECTORY);
    if (!root) return fail(ErrorKind::Invalid, "--host-root: {}", root.error().message);
  }

  if (has_named_rule_)
    return fail(ErrorKind::Invalid, "rules have an order, so write each as [[rule]]");
  options.rules.rules = renames_;
  Labels added = options.labels;
  for (size_t i = 0; i < rules_.size(); ++i) {
    added.insert(rules_[i].labels.begin(), rules_[i].labels.end());
    auto checked = rules_[i].check();
    if (checked) checked = check_labels(added);
    if (!checked) return with_context(checked.error(), fmt::format("[[rule]] number {}", i + 1));
    options.rules.rules.push_back(rules_[i]);
  }
  return options;
}

}  // namespace wick::cli
