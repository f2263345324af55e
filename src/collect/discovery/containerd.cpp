#include "discovery/containerd.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "discovery/bolt.hpp"
#include "discovery/json_fields.hpp"

namespace wick::discovery {
namespace {

using Bucket = BoltFile::Bucket;

constexpr int max_readings = 16;

// By this the kubelet tells that a container must be replaced, so it seldom changes how it is made.
// Since 1.31 it is FNV-1a of the bytes of this JSON, as Go's spew prints them.
uint32_t kubelet_hash(std::string_view container, std::string_view image) {
  const std::string json = fmt::format(R"({{"image":"{}","name":"{}"}})", image, container);
  uint32_t hash = 2166136261;
  for (const char byte : fmt::format("([]uint8)[{:d}]", fmt::join(json, " ")))
    hash = (hash ^ static_cast<uint8_t>(byte)) * 16777619;
  return hash;
}

// A pod may have left out the parts that are defaults.
bool has_hash(std::string_view container, std::string_view image, uint32_t hash) {
  for (const std::string_view start : {"", "docker.io/", "docker.io/library/"}) {
    for (const std::string_view end : {"", ":latest"}) {
      if (!image.starts_with(start) || !image.ends_with(end)) continue;
      const auto rest = image.substr(start.size(), image.size() - start.size() - end.size());
      if (kubelet_hash(container, rest) == hash) return true;
    }
  }
  return false;
}

// Before 2.0, containerd keeps only the first by alphabet of an image's names on the node.
std::string name_asked_for(const Bucket& images, const Bucket& record, const Container& container,
                           uint32_t hash) {
  const std::vector<std::string> names = images.keys();
  for (const std::string& name : names) {
    if (has_hash(container.name, name, hash)) return name;
  }
  const auto contents = [](const Bucket& image) { return image.below("target").value("digest"); };
  const std::string own = contents(images.below(container.image));
  const std::string created = record.value("createdat");
  for (const std::string& name : names) {
    if (name == container.image || name.find("sha256:") != std::string::npos) continue;
    const Bucket other = images.below(name);
    // It could have been either, so it goes by its id. Times are big-endian.
    if (contents(other) == own && other.value("createdat") < created)
      return container.image.substr(0, container.image.rfind(':'));
  }
  return container.image;
}

Container with_record(const Bucket& space, const std::string& id, Container container) {
  constexpr std::string_view asked = "Metadata|Config|image|user_specified_image";
  constexpr std::string_view hash = "Metadata|Config|annotations|io.kubernetes.container.hash";
  constexpr std::string_view image_id = "Metadata|ImageRef";
  const Bucket record = space.below("containers").below(id);
  const Bucket labels = record.below("labels");
  container.source = source_at(labels.value(source_label), labels.value(revision_label));

  // JSON, as the last field of a protobuf.
  const std::string any = record.below("extensions").value("io.cri-containerd.container.metadata");
  JsonFields fields = pick_json(any.substr(std::min(any.find("{\""), any.size())),  //
                                {asked, hash, image_id});
  if (fields.empty()) return container;
  container.image = !fields[asked].empty()
                        ? fields[asked]
                        : name_asked_for(space.below("images"), record, container,
                                         parse_integer<uint32_t>(fields[hash], 16).value_or(0));
  container.digest = digest_in(container.image);
  if (container.digest.empty()) container.digest = digest_in(fields[image_id]);
  return container;
}

}  // namespace

Container with_image_record(int database, const std::string& space, const std::string& id,
                            Container container) {
  for (int reading = 0; reading < max_readings; ++reading) {
    BoltFile file(database);
    Container found = with_record(file.root().below("v1").below(space), id, container);
    if (file.is_unchanged()) return found;
  }
  return container;
}

}  // namespace wick::discovery
