// The kinds of profile that Wick collects.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace wick {

enum class ProfileType : uint8_t {
  Cpu,
  OffCpu,
  Wall,
  Contention,
  ContentionCount,
  Threads,
  MemoryGrowth,
  Alloc,
  InUse,
  Crashes,
  OomKills,
  Throttled,
};

struct TypeFacts {
  ProfileType type;
  std::string_view name;  // as in --type and in history
  std::string_view unit;
  // A level is a snapshot at the end of a window, and means nothing when added up over time.
  bool is_level = false;
  // The agent always records these, and `wick events` reads them.
  bool is_event = false;
};

inline constexpr std::array<TypeFacts, 12> profile_types = {{
    {ProfileType::Cpu, "cpu", "nanoseconds"},
    {ProfileType::OffCpu, "offcpu", "nanoseconds"},
    {ProfileType::Wall, "wall", "nanoseconds"},
    {ProfileType::Contention, "contention", "nanoseconds"},
    {ProfileType::ContentionCount, "contention-count", "count"},
    {ProfileType::Threads, "threads", "count", true},
    {ProfileType::MemoryGrowth, "memory-growth", "bytes"},
    {ProfileType::Alloc, "alloc", "bytes"},
    {ProfileType::InUse, "inuse", "bytes", true},
    {ProfileType::Crashes, "crashes", "count", false, true},
    {ProfileType::OomKills, "oom_kills", "count", false, true},
    {ProfileType::Throttled, "throttled", "nanoseconds", false, true},
}};

constexpr const TypeFacts& facts_of(ProfileType type) {
  return profile_types.at(static_cast<size_t>(type));
}

constexpr std::optional<ProfileType> profile_type_named(std::string_view name) {
  for (const TypeFacts& facts : profile_types) {
    if (facts.name == name) return facts.type;
  }
  return std::nullopt;
}

// One of Wick's types, or a type that only another profiler's file or series has.
class TypeName {
 public:
  // Implicit, so that it compares with a ProfileType.
  TypeName(ProfileType type = ProfileType::Cpu) : known_(type) {}
  explicit TypeName(std::string_view name)
      : known_(profile_type_named(name)), foreign_(known_ ? "" : name) {}

  std::optional<ProfileType> known() const { return known_; }
  std::string_view text() const { return known_ ? facts_of(*known_).name : foreign_; }

  bool is_event() const { return known_ && facts_of(*known_).is_event; }
  bool is_level() const {
    if (known_) return facts_of(*known_).is_level;
    return foreign_ == "inuse_objects" || foreign_ == "threadcreate";
  }

  auto operator<=>(const TypeName&) const = default;

 private:
  std::optional<ProfileType> known_;
  std::string foreign_;
};

// In the order of the alphabet.
inline std::set<std::string> texts_of(const std::set<TypeName>& types) {
  std::set<std::string> texts;
  for (const TypeName& type : types) texts.emplace(type.text());
  return texts;
}

class TypeSet {
 public:
  constexpr TypeSet(std::initializer_list<ProfileType> types = {}) {
    for (const ProfileType type : types) add(type);
  }

  constexpr void add(ProfileType type) { bits_ |= 1U << static_cast<unsigned>(type); }
  constexpr bool has(ProfileType type) const { return has_any({type}); }
  constexpr bool has_any(TypeSet others) const { return (bits_ & others.bits_) != 0; }

  bool operator==(const TypeSet&) const = default;

 private:
  uint32_t bits_ = 0;
};

// Those that time each wait.
inline constexpr TypeSet waiting_types = {ProfileType::OffCpu, ProfileType::Wall,
                                          ProfileType::Contention, ProfileType::ContentionCount};

}  // namespace wick
