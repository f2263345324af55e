// What the agent and the parser of names say to each other. The agent trusts nothing in a reply.
#pragma once

#include <string>
#include <vector>

#include "debuginfo/resolver.hpp"
#include "sandbox/reader.hpp"

namespace wick::symbolize {

constexpr size_t max_offsets_per_question = 4096;

// As Resolver::answer, in a parser. The question's descriptors are handles. Errors are as a
// Reader's.
[[nodiscard]] Result<std::vector<debuginfo::Answer>> ask_parser(sandbox::Reader& reader,
                                                                const debuginfo::Question& question,
                                                                SteadyTime deadline);

// Leaves out the last answers if they would make the reply larger than about 2 MiB.
std::string encode_answers(std::span<const debuginfo::Answer> answers);
// Between one and `asked` answers.
[[nodiscard]] Result<std::vector<debuginfo::Answer>> decode_answers(std::string_view bytes,
                                                                    size_t asked);

}  // namespace wick::symbolize
