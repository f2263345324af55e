#include "elf/eh_frame_program.hpp"

#include <dwarf.h>

#include <algorithm>
#include <vector>

namespace wick::elf {
namespace {

constexpr size_t max_remembered_states = 64;
constexpr uint8_t inline_operand_mask = 0x3f;
constexpr uint8_t negate_ra_state_with_pc = 0x2c;  // arm64; newer than Debian 12's dwarf.h

class FrameProgram {
 public:
  FrameProgram(const Fde& fde, FollowedRegisters followed, const FrameRowVisitor& visit)
      : fde_(fde), followed_(followed), visit_(visit), location_(fde.start) {}

  void run() {
    if (!execute(fde_.cie->instructions)) return;
    initial_ = state_;
    if (execute(fde_.instructions)) move_to(fde_.end);
  }

 private:
  using Kind = SavedRegister::Kind;

  bool execute(std::span<const uint8_t> instructions) {
    reader_ = ByteReader(instructions);
    while (!reader_.at_end() && location_ < fde_.end) {
      const auto opcode = reader_.read<uint8_t>();
      const uint8_t operand = opcode & inline_operand_mask;
      if (opcode >= DW_CFA_restore) {
        restore(operand);
      } else if (opcode >= DW_CFA_offset) {
        set(operand, {Kind::AtOffset, scaled(reader_.uleb128())});
      } else if (opcode >= DW_CFA_advance_loc) {
        advance(operand);
      } else if (!step_row(opcode) && !step_cfa(opcode) && !step_register(opcode)) {
        reader_.invalidate();
      }
    }
    return reader_.ok();
  }

  bool step_row(uint8_t opcode) {
    switch (opcode) {
      case DW_CFA_nop:
      // The walker strips every return address, signed or not.
      case DW_CFA_AARCH64_negate_ra_state:
      case negate_ra_state_with_pc:
        return true;
      case DW_CFA_GNU_args_size:
        reader_.uleb128();
        return true;
      case DW_CFA_set_loc:
        move_to(
            read_encoded_pointer(reader_, fde_.cie->pointer_encoding, fde_.instructions_address));
        return true;
      case DW_CFA_advance_loc1:
        advance(reader_.read<uint8_t>());
        return true;
      case DW_CFA_advance_loc2:
        advance(reader_.read<uint16_t>());
        return true;
      case DW_CFA_advance_loc4:
        advance(reader_.read<uint32_t>());
        return true;
      case DW_CFA_remember_state:
        remembered_.push_back(state_);
        return remembered_.size() <= max_remembered_states;
      case DW_CFA_restore_state:
        if (remembered_.empty()) return false;
        state_ = remembered_.back();
        remembered_.pop_back();
        return true;
      default:
        return false;
    }
  }

  bool step_cfa(uint8_t opcode) {
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf ||
        opcode == DW_CFA_def_cfa_register) {
      state_.cfa_register = reader_.uleb128();
      state_.cfa_expression = {};
    }
    switch (opcode) {
      case DW_CFA_def_cfa_register:
        return true;
      case DW_CFA_def_cfa:
      case DW_CFA_def_cfa_offset:
        state_.cfa_offset = static_cast<int64_t>(reader_.uleb128());
        return true;
      case DW_CFA_def_cfa_sf:
      case DW_CFA_def_cfa_offset_sf:
        state_.cfa_offset = scaled(reader_.sleb128());
        return true;
      case DW_CFA_def_cfa_expression:
        state_.cfa_expression = reader_.bytes(reader_.uleb128());
        return !state_.cfa_expression.empty();
      default:
        return false;
    }
  }

  bool step_register(uint8_t opcode) {
    const uint64_t number = reader_.uleb128();
    switch (opcode) {
      case DW_CFA_restore_extended:
        return restore(number);
      case DW_CFA_undefined:
        return set(number, {Kind::Undefined});
      case DW_CFA_same_value:
        return set(number, {Kind::Unchanged});
      case DW_CFA_register:
        return set(number, {Kind::InRegister, static_cast<int64_t>(reader_.uleb128())});
      case DW_CFA_offset_extended:
        return set(number, {Kind::AtOffset, scaled(reader_.uleb128())});
      case DW_CFA_offset_extended_sf:
        return set(number, {Kind::AtOffset, scaled(reader_.sleb128())});
      case DW_CFA_GNU_negative_offset_extended:
        return set(number, {Kind::AtOffset, scaled(0 - reader_.uleb128())});
      case DW_CFA_val_offset:
        return set(number, {Kind::IsOffset, scaled(reader_.uleb128())});
      case DW_CFA_val_offset_sf:
        return set(number, {Kind::IsOffset, scaled(reader_.sleb128())});
      case DW_CFA_expression:
        return set(number, {Kind::AtExpression, 0, reader_.bytes(reader_.uleb128())});
      case DW_CFA_val_expression:
        return set(number, {Kind::IsExpression, 0, reader_.bytes(reader_.uleb128())});
      default:
        return false;
    }
  }

  // Unsigned, so that a hostile factor wraps instead of overflowing.
  int64_t scaled(uint64_t factor) const {
    return static_cast<int64_t>(factor * static_cast<uint64_t>(fde_.cie->data_alignment));
  }

  SavedRegister FrameState::* column(uint64_t number) const {
    if (number == fde_.cie->return_register) return &FrameState::ra;
    if (number == followed_.sp) return &FrameState::sp;
    if (number == followed_.fp) return &FrameState::fp;
    return number == followed_.aux ? &FrameState::aux : nullptr;
  }

  bool set(uint64_t number, const SavedRegister& saved) {
    if (const auto member = column(number)) state_.*member = saved;
    return true;
  }

  bool restore(uint64_t number) {
    const auto member = column(number);
    return member == nullptr || set(number, initial_.*member);
  }

  void advance(uint64_t delta) { move_to(location_ + delta * fde_.cie->code_alignment); }

  void move_to(Address next) {
    if (next < location_) reader_.invalidate();
    next = std::min(next, fde_.end);
    if (!reader_.ok() || next == location_) return;
    visit_(location_, next, state_);
    location_ = next;
  }

  const Fde& fde_;
  FollowedRegisters followed_;
  const FrameRowVisitor& visit_;
  Address location_;
  ByteReader reader_;
  FrameState state_;
  FrameState initial_;
  std::vector<FrameState> remembered_;
};

}  // namespace

void run_frame_program(const Fde& fde, FollowedRegisters followed, const FrameRowVisitor& visit) {
  FrameProgram(fde, followed, visit).run();
}

}  // namespace wick::elf
