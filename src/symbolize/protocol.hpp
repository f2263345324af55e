// What the agent and its worker say to each other. The agent trusts nothing in a reply.
#pragma once

#include <string>
#include <vector>

#include "debuginfo/namer.hpp"
#include "symbolize/channel.hpp"

namespace wick::symbolize {

constexpr size_t max_offsets_per_question = 4096;

// The descriptors travel beside the bytes: the file's own, then its companions.
std::string encode_question(const debuginfo::Question& question);
debuginfo::Question decode_question(const Message& message);

// Leaves out the last answers if they would make the reply larger than about 2 MiB.
std::string encode_answers(std::span<const debuginfo::Answer> answers);
// Between one and `asked` answers.
[[nodiscard]] Result<std::vector<debuginfo::Answer>> decode_answers(std::string_view bytes,
                                                                    size_t asked);

}  // namespace wick::symbolize
