// Joins parts into one that has each name and stack once. One thread. The caller starts another
// when one is full, which bounds its memory.
#pragma once

#include "history/part.hpp"
#include "profile/builder.hpp"
#include "profile/stack_trie.hpp"

namespace wick::history {

class PartMerger {
 public:
  // A profile's place in the index that is being written. `entry` still has its old position.
  struct Member {
    uint32_t number = 0;  // among all the profiles of that index
    ProfileEntry* entry = nullptr;
  };

  bool has_room_for(const Part& part) const;
  void add(const Part& part, std::span<const Member> members);

  // Tells each member's entry that it is in the part of this number. The profile has its names.
  std::pair<Profile, Part> finish(uint32_t number) &&;

 private:
  struct Held {
    Member member;
    StoredProfile profile;  // its stacks are positions in leaves_
  };

  void summarise(Part& part) const;

  ProfileBuilder names_;
  StackTrie trie_;
  std::vector<StackTrie::Leaf> leaves_;
  std::vector<Held> profiles_;
  size_t rows_ = 0;  // samples and timings
  int64_t magnitude_ = 0;
};

}  // namespace wick::history
