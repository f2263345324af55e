#include "symbolize/protocol.hpp"

#include "base/byte_reader.hpp"
#include "debuginfo/demangle.hpp"

namespace wick::symbolize {
namespace {

constexpr size_t full_reply_bytes = 2 << 20;

template <typename T>
void append_value(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

std::string encode_question(const debuginfo::Question& question) {
  std::string bytes;
  append_value<uint8_t>(bytes, question.use_dwarf);
  append_value<uint8_t>(bytes, question.is_vdso);
  for (const auto offset : question.offsets) append_value(bytes, offset);
  return bytes;
}

debuginfo::Question decode_question(const Message& message) {
  debuginfo::Question question;
  for (const Fd& fd : message.fds) {
    if (question.fd < 0) {
      question.fd = fd.get();
    } else {
      question.companions.push_back(fd.get());
    }
  }
  ByteReader reader(message.bytes);
  question.use_dwarf = reader.read<uint8_t>() != 0;
  question.is_vdso = reader.read<uint8_t>() != 0;
  while (!reader.at_end()) question.offsets.push_back(reader.read<elf::FileOffset>());
  return question;
}

std::string encode_answers(std::span<const debuginfo::Answer> answers) {
  std::string bytes;
  for (const auto& [address, frames, reach] : answers) {
    if (bytes.size() > full_reply_bytes) break;
    append_value(bytes, address);
    append_value(bytes, reach);
    append_value(bytes, static_cast<uint32_t>(frames.size()));
    for (const auto& [name, file, line] : frames) {
      // Only up to a NUL, which is what ends each on the wire.
      for (const char* text : {name.c_str(), file.c_str()}) bytes.append(text).push_back('\0');
      append_value(bytes, line);
    }
  }
  return bytes;
}

Result<std::vector<debuginfo::Answer>> decode_answers(std::string_view bytes, size_t asked) {
  std::vector<debuginfo::Answer> answers;
  ByteReader reader(bytes);
  do {
    auto& [address, frames, reach] = answers.emplace_back();
    address = reader.read<elf::Address>();
    reach = reader.read<debuginfo::Reach>();
    const auto count = reader.read<uint32_t>();
    if (count == 0 || count > debuginfo::max_inline_depth) reader.invalidate();
    while (reader.ok() && frames.size() < count) {
      frames.push_back({debuginfo::bounded_name(reader.c_string()),
                        debuginfo::bounded_name(reader.c_string()), reader.read<uint32_t>()});
      if (frames.size() > 1 && frames.back().name.empty()) reader.invalidate();
    }
  } while (!reader.at_end() && answers.size() < asked);
  if (!reader.ok() || !reader.at_end()) return fail(ErrorKind::Invalid, "its reply is malformed");
  return answers;
}

}  // namespace wick::symbolize
