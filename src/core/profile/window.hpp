// What the agent collected in one interval. Plain data.
#pragma once

#include <optional>

#include "profile/profile.hpp"

namespace wick {

// What a service's samples lost to the limit on series.
enum class LostLabels : uint8_t { None, ServiceName, VersionAndPod };

// A type that was asked for and cannot be collected from a service, or else labels that its samples
// lost. A gap of labels with no service stands for any.
struct Gap {
  std::string service;
  ProfileType type = ProfileType::Cpu;  // if no labels were lost
  std::string reason;                   // with the fix, if there is one
  LostLabels lost = LostLabels::None;

  // From the text of subject(). Nothing for a type that this release does not have.
  static std::optional<Gap> about(std::string service, std::string_view subject,
                                  std::string reason);

  bool is_of_labels() const { return lost != LostLabels::None; }
  // The type's name, "service_name" or "version,pod".
  std::string_view subject() const;

  auto operator<=>(const Gap&) const = default;
};

// "inuse cannot be collected from "api": REASON"
std::string describe(const Gap& gap);

struct Window {
  std::chrono::sys_time<std::chrono::nanoseconds> start;
  std::chrono::nanoseconds duration{};
  std::vector<Profile> profiles;  // one for each set of labels and type
  std::vector<Gap> gaps;
  // By service, as found in its processes, whatever its labels say. History does not keep them.
  std::map<std::string, FrameKind> runtimes;
  // Likewise: why a service that is traced has no spans on its samples.
  std::map<std::string, std::string> unread_spans;
};

}  // namespace wick
