#include "runtime/v8/translations.hpp"

#include "runtime/v8/positions.hpp"

namespace wick::runtime::v8 {
namespace {

// translation-opcode.h: these come first, and the one that repeats earlier commands comes last.
constexpr uint8_t interpreted_frame_opcodes = 2;

int32_t as_signed(uint64_t operand) {
  const auto size = static_cast<int32_t>(operand >> 1 & INT32_MAX);
  return operand % 2 == 0 ? size : -size;
}

}  // namespace

std::optional<Translations::Command> Translations::take(std::string_view& bytes) {
  if (bytes.empty() || operands_.empty() || commands_left_ == 0) return std::nullopt;
  --commands_left_;
  Command command{static_cast<uint8_t>(bytes.front())};
  bytes.remove_prefix(1);
  // A byte beyond the opcodes is a short way to write a repeat.
  if (command.opcode >= operands_.size()) {
    return Command{static_cast<uint8_t>(operands_.size() - 1), command.opcode - operands_.size()};
  }
  for (int i = 0; i < operands_[command.opcode] - '0'; ++i) {
    const auto operand = take_varint(bytes);
    if (!operand) return std::nullopt;
    if (i == 0) command.first_operand = *operand;
  }
  return command;
}

std::vector<int32_t> Translations::bytecode_offsets(size_t index, size_t depth) {
  if (index >= table_.size()) return {};
  std::string_view own = table_.substr(index);
  // The first command says how far back the translation is that repeats refer to.
  const auto begin = take(own);
  if (!begin || begin->first_operand > index) return {};
  std::string_view earlier = table_.substr(index - begin->first_operand);
  take(earlier);

  std::vector<int32_t> offsets;
  uint64_t repeats = 0;
  while (offsets.size() < depth) {
    const auto in_same_place = take(earlier);
    std::optional<Command> command = Command{};
    if (repeats == 0) {
      command = take(own);
      if (command && command->opcode == operands_.size() - 1) repeats = command->first_operand;
    }
    if (repeats > 0) {
      command = in_same_place;
      --repeats;
    }
    if (!command) return {};
    if (command->opcode < interpreted_frame_opcodes) {
      offsets.push_back(as_signed(command->first_operand));
    }
  }
  return offsets;
}

}  // namespace wick::runtime::v8
