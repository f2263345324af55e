#include "runtime/ruby/method_names.hpp"

#include "runtime/ruby/lines.hpp"
#include "runtime/text_frames.hpp"

namespace wick::runtime::ruby {
namespace {

bool is_unchanged(const Memory& memory, uint64_t code, uint64_t check) {
  __u64 instructions = 0;
  return code == 0 ||
         (check != 0 && check == wick_ruby_check(Memory::read_from, const_cast<Memory*>(&memory),
                                                 code, &instructions));
}

}  // namespace

std::optional<uint64_t> MethodNames::name(const ChainFrame& frame, Objects& objects,
                                          NamePool& names) {
  if (frame.more.size() < 2) return std::nullopt;
  const Key frame_key = {frame.value, frame.more[0], frame.more[1],
                         frame.more.size() > 2 ? frame.more[2] : 0};
  if (const uint64_t* word = words_.find(frame_key)) return *word;

  Key key = frame_key;
  key[1] >>= WICK_RUBY_INSTRUCTION_BITS;
  const Method* known = methods_.find(key);
  const Method method = known != nullptr ? *known : read(key, objects);
  // The pc has moved on to the next instruction.
  const auto next = static_cast<uint32_t>(frame.more[0] & WICK_RUBY_INSTRUCTION_MASK);
  uint32_t line = 0;
  if (next != 0 && next <= method.instructions)
    line = line_at(objects.memory(), method.body + objects.build().body_lines(), next - 1);
  // Checked last, so that it also covers the time that the reads took.
  const bool is_sure = is_unchanged(objects.memory(), key[0], key[1]);
  if (method.name.empty() || method.file.empty() || (!is_sure && known == nullptr))
    return std::nullopt;
  if (known == nullptr) methods_.insert(key, method);
  const uint64_t word = names.intern({.name = name_in_file(method.name, method.file),
                                      .file = method.file,
                                      .line = is_sure && line != 0 ? line : method.first_line,
                                      .start_line = method.first_line,
                                      .kind = FrameKind::Ruby});
  return is_sure ? words_.insert(frame_key, word) : word;
}

MethodNames::Method MethodNames::read(const Key& key, Objects& objects) {
  const auto [code, check, owner_word, symbol_word] = key;
  const uint64_t owner = owner_word & ~WICK_RUBY_IS_BLOCK_METHOD;
  const std::string prefix = owner != 0 ? objects.method_prefix(owner) : "";
  const std::string symbol =
      symbol_word != 0 ? objects.symbol(symbol_word % (uint64_t{1} << WICK_RUBY_SYMBOL_BITS)) : "";
  if (code == 0) return {symbol.empty() ? "" : prefix + symbol, std::string(built_in_file)};

  const Memory& memory = objects.memory();
  Method method{.body = memory.word(code + WICK_RUBY_CODE_BODY)};
  method.instructions = memory.word(method.body) >> 32;
  const auto location = memory.read<wick_ruby_location>(method.body + WICK_RUBY_BODY_LOCATION);
  if (!location) return {};
  const auto first_line = static_cast<int32_t>(location->first_line);
  method.first_line = std::max(0, objects.build().release == 31 ? first_line / 2 : first_line);
  method.file = objects.path(location->path);
  if (method.file.starts_with("(eval") || method.file == "-e") method.file = evaluated_file;

  // As in "block in total", where the base is "total".
  const std::string label = objects.string(location->label);
  const std::string base = objects.string(location->base_label);
  if (base.empty() || !label.ends_with(base)) return {};
  if (owner == owner_word) method.name = label.substr(0, label.size() - base.size());
  method.name += prefix + (symbol.empty() ? base : symbol);
  return method;
}

}  // namespace wick::runtime::ruby
