// A container, as each runtime and the kubelet write it down. Any thread. Every text that comes out
// is valid UTF-8 of at most 255 bytes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "discovery/source.hpp"

namespace wick::discovery {

struct Container {
  std::string name;  // empty for a pod's sandbox
  std::string image;
  std::string pod;
  std::string pod_namespace;
  std::string pod_uid;
  std::string service;  // where the name is that of one replica or release, or says too little
  std::string digest;   // 12 hex digits of the image's id
  Source source;        // by the image's labels

  bool operator==(const Container&) const = default;
};

inline constexpr std::string_view source_label = "org.opencontainers.image.source";
inline constexpr std::string_view revision_label = "org.opencontainers.image.revision";

// Docker's config.v2.json.
std::optional<Container> from_docker_config(std::string_view json);

// An OCI bundle's config.json, by the annotations of containerd, CRI-O or nerdctl.
std::optional<Container> from_oci_config(std::string_view json);

// Podman's containers.json.
std::optional<Container> from_storage_list(std::string_view json, std::string_view id);

// An image's own configuration.
Source from_image_config(std::string_view json);

// The name of one of the kubelet's links in /var/log/containers.
std::optional<Container> from_log_link(std::string_view name, std::string_view id);

// The /proc/PID/mountinfo of a process in a pod. Gives only `name` and `pod_uid`.
std::optional<Container> from_mounts(std::string_view mountinfo);

// Empty if there is none, and for one without a digit. Such a tag, as "latest" and "main" are,
// moves from one image to the next.
std::string_view image_tag(std::string_view image);

// Its image's tag, else the digest. Empty if neither is known.
std::string_view image_version(const Container& container);

// From an image's id, with or without "sha256:", or from "NAME@sha256:DIGEST".
std::string digest_in(std::string_view text);

std::string label_value(std::string_view text);

}  // namespace wick::discovery
