// The frames that V8 would rebuild at a deoptimization point. The input is untrusted, and one
// reader decodes at most 256 Ki commands in all.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace wick::runtime::v8 {

class Translations {
 public:
  // `operands` has a digit for each opcode: how many operands it takes.
  Translations(std::string_view table, std::string_view operands)
      : table_(table), operands_(operands) {}

  // The bytecode offsets of the outermost `depth` interpreted frames, or nothing.
  std::vector<int32_t> bytecode_offsets(size_t index, size_t depth);

 private:
  struct Command {
    uint8_t opcode = 0;
    uint64_t first_operand = 0;
  };

  std::optional<Command> take(std::string_view& bytes);

  std::string_view table_;
  std::string_view operands_;
  int commands_left_ = 256 << 10;
};

}  // namespace wick::runtime::v8
