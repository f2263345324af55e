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

Result<std::string> answer_question(sandbox::Files files, std::vector<elf::FileOffset> offsets,
                                    bool use_dwarf, bool is_vdso,
                                    std::vector<elf::FileOffset> calls, std::string sought_split) {
  // The process exists to keep its indexes.
  static debuginfo::Resolver resolver{Fd(sandbox::own_file_descriptor)};
  return encode_answers(TRY(resolver.answer({files[0],
                                             {files.begin() + 1, files.end()},
                                             std::move(offsets),
                                             use_dwarf,
                                             is_vdso,
                                             std::move(calls),
                                             std::move(sought_split)})));
}

}  // namespace

Result<std::vector<debuginfo::Answer>> ask_parser(sandbox::Reader& reader,
                                                  const debuginfo::Question& question,
                                                  SteadyTime deadline) {
  std::vector<int> handles = {question.fd};
  handles.insert(handles.end(), question.companions.begin(), question.companions.end());
  const auto reply = TRY(reader.run(
      sandbox::in_parser<answer_question>(std::move(handles), question.offsets, question.use_dwarf,
                                          question.is_vdso, question.calls, question.sought_split),
      deadline));
  if (!reply) return fail(ErrorKind::Invalid, "{}", reply.error().message);
  return decode_answers(*reply, question.offsets.size());
}

std::string encode_answers(std::span<const debuginfo::Answer> answers) {
  std::string bytes;
  for (const auto& [address, frames, reach, missing_split] : answers) {
    if (bytes.size() > full_reply_bytes) break;
    append_value(bytes, address);
    append_value(bytes, reach);
    bytes.append(missing_split, 0, missing_split.find('\0')).push_back('\0');
    append_value(bytes, static_cast<uint32_t>(frames.size()));
    for (const SourceFrame& frame : frames) {
      // Only up to a NUL, which is what ends each on the wire.
      for (const char* text : {frame.name.c_str(), frame.file.c_str()})
        bytes.append(text).push_back('\0');
      append_value(bytes, std::array{frame.line, frame.start_line, frame.column});
      append_value(bytes, static_cast<uint8_t>(frame.kind == FrameKind::Go));
    }
  }
  return bytes;
}

Result<std::vector<debuginfo::Answer>> decode_answers(std::string_view bytes, size_t asked) {
  std::vector<debuginfo::Answer> answers;
  ByteReader reader(bytes);
  do {
    auto& [address, frames, reach, missing_split] = answers.emplace_back();
    address = reader.read<elf::Address>();
    reach = reader.read<debuginfo::Reach>();
    missing_split = debuginfo::bounded_name(reader.c_string());
    const auto count = reader.read<uint32_t>();
    if (count == 0 || count > debuginfo::max_inline_depth) reader.invalidate();
    while (reader.ok() && frames.size() < count) {
      frames.push_back({debuginfo::bounded_name(reader.c_string()),
                        debuginfo::bounded_name(reader.c_string()), reader.read<uint32_t>(),
                        reader.read<uint32_t>(), reader.read<uint32_t>(),
                        reader.read<uint8_t>() != 0 ? FrameKind::Go : FrameKind::Native});
      if (frames.size() > 1 && frames.back().name.empty()) reader.invalidate();
    }
  } while (!reader.at_end() && answers.size() < asked);
  if (!reader.ok() || !reader.at_end()) return fail(ErrorKind::Invalid, "its reply is malformed");
  return answers;
}

}  // namespace wick::symbolize
