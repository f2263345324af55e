#include "elf/eh_frame_records.hpp"

#include <dwarf.h>

namespace wick::elf {
namespace {

constexpr uint64_t max_fde_bytes = 1 << 20;
constexpr uint64_t max_cie_bytes = 1 << 10;
constexpr size_t max_cached_cies = 64;
constexpr uint8_t pointer_format_mask = 0x0f;

uint64_t read_pointer_value(ByteReader& reader, uint8_t encoding) {
  switch (encoding & pointer_format_mask) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return reader.read<uint64_t>();
    case DW_EH_PE_uleb128:
      return reader.uleb128();
    case DW_EH_PE_sleb128:
      return reader.sleb128();
    case DW_EH_PE_udata2:
      return reader.read<uint16_t>();
    case DW_EH_PE_sdata2:
      return int64_t{reader.read<int16_t>()};
    case DW_EH_PE_udata4:
      return reader.read<uint32_t>();
    case DW_EH_PE_sdata4:
      return int64_t{reader.read<int32_t>()};
    default:
      reader.invalidate();
      return 0;
  }
}

bool read_augmentation(std::string_view letters, ByteReader data, Cie& cie) {
  for (const char letter : letters) {
    if (letter == 'R') {
      cie.pointer_encoding = data.read<uint8_t>();
    } else if (letter == 'P') {
      read_pointer_value(data, data.read<uint8_t>());
    } else if (letter == 'L') {
      data.skip(1);
    } else if (letter == 'S') {
      cie.signal_frame = true;
    } else if (letter != 'B' && letter != 'G') {
      return false;
    }
  }
  return data.ok();
}

std::optional<Cie> parse_cie(ByteReader reader) {
  Cie cie;
  const auto version = reader.read<uint8_t>();
  const std::string_view letters = reader.c_string();
  if (version != 1 && version != 3 && version != 4) return std::nullopt;
  // An address size of 8 and no segment selector.
  if (version == 4 && reader.read<uint16_t>() != 8) return std::nullopt;
  cie.code_alignment = reader.uleb128();
  cie.data_alignment = reader.sleb128();
  cie.return_register = version == 1 ? reader.read<uint8_t>() : reader.uleb128();
  cie.has_augmentation_data = letters.starts_with('z');
  const ByteReader data(reader.bytes(cie.has_augmentation_data ? reader.uleb128() : 0));
  if (!read_augmentation(letters.substr(cie.has_augmentation_data ? 1 : 0), data, cie)) {
    return std::nullopt;
  }
  const auto instructions = reader.bytes(reader.remaining());
  cie.instructions.assign(instructions.begin(), instructions.end());
  return reader.ok() ? std::optional(std::move(cie)) : std::nullopt;
}

}  // namespace

Address read_encoded_pointer(ByteReader& reader, uint8_t encoding, Address origin) {
  const Address here = origin + reader.position();
  const uint64_t value = read_pointer_value(reader, encoding);
  switch (encoding & ~pointer_format_mask) {
    case DW_EH_PE_absptr:
      return value;
    case DW_EH_PE_pcrel:
      return here + value;
    case DW_EH_PE_datarel:
      return origin + value;
    default:
      reader.invalidate();
      return 0;
  }
}

std::optional<CfiRecords::Header> CfiRecords::header_at(uint64_t position) {
  ByteReader reader(reader_->bytes(offset_ + position, 20));
  uint64_t length = reader.read<uint32_t>();
  const bool wide = length == UINT32_MAX;
  if (wide) length = reader.read<uint64_t>();
  const uint64_t id_position = position + reader.position();
  if (reader.ok() && length == 0) return Header{id_position, id_position};

  const bool wide_id = wide && section_ == CfiSection::DebugFrame;
  const uint64_t id = wide_id ? reader.read<uint64_t>() : reader.read<uint32_t>();
  Header header{position + reader.position(), id_position + length};
  if (!reader.ok() || length > UINT32_MAX || header.end < header.body) return std::nullopt;
  if (section_ == CfiSection::EhFrame) {
    if (id != 0) header.cie = id_position - id;
  } else if (id != (wide_id ? UINT64_MAX : UINT32_MAX)) {
    header.cie = id;
  }
  return header;
}

std::optional<uint64_t> CfiRecords::next(uint64_t position) {
  const auto header = header_at(position);
  return header ? std::optional(header->end) : std::nullopt;
}

const std::optional<Cie>& CfiRecords::cie_at(uint64_t position) {
  if (const auto found = cies_.find(position); found != cies_.end()) return found->second;
  if (cies_.size() >= max_cached_cies) cies_.clear();
  std::optional<Cie>& cie = cies_[position];
  const auto header = header_at(position);
  if (!header || header->cie || header->end - header->body > max_cie_bytes) return cie;
  const auto body = reader_->bytes(offset_ + header->body, header->end - header->body);
  if (body.size() == header->end - header->body) cie = parse_cie(ByteReader(body));
  return cie;
}

std::optional<Fde> CfiRecords::fde_at(uint64_t position) {
  const auto header = header_at(position);
  if (!header || !header->cie || header->end - header->body > max_fde_bytes) return std::nullopt;
  const std::optional<Cie>& cie = cie_at(*header->cie);
  // Its instructions run again for each function.
  if (!cie || !reader_->spend(cie->instructions.size())) return std::nullopt;

  const uint64_t size = header->end - header->body;
  const Address origin = address_ + header->body;
  ByteReader reader(reader_->bytes(offset_ + header->body, size));
  if (reader.remaining() != size) return std::nullopt;
  Fde fde{.start = read_encoded_pointer(reader, cie->pointer_encoding, origin), .cie = &*cie};
  fde.end = fde.start + read_pointer_value(reader, cie->pointer_encoding);
  if (cie->has_augmentation_data) reader.skip(reader.uleb128());
  fde.instructions_address = origin + reader.position();
  fde.instructions = reader.bytes(reader.remaining());
  return reader.ok() && fde.start < fde.end ? std::optional(fde) : std::nullopt;
}

}  // namespace wick::elf
