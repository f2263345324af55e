// A process for the walker's tests.
#pragma once

#include <cstring>
#include <map>
#include <vector>

#include "walk/walker.hpp"

namespace wick::test {

constexpr uint64_t stack_base = 0x7000;
using Frames = std::vector<uint64_t>;

// Code is one rule per 0x100 bytes, and memory is an array of words.
struct ArrayTarget : walk::Target {
  std::map<uint64_t, wick_rule> rules;
  std::vector<uint64_t> stack;
  wick_walk state{};
  Frames frames;

  bool read(uint64_t address, std::span<uint8_t> into) override {
    const uint64_t offset = address - stack_base;
    const size_t size = stack.size() * sizeof(uint64_t);
    if (offset > size || into.size() > size - offset) return false;
    std::memcpy(into.data(), reinterpret_cast<const char*>(stack.data()) + offset, into.size());
    return true;
  }

  wick_walk_status find_code(uint64_t address, wick_code& code) override {
    const auto rule = rules.find(address & ~uint64_t{0xff});
    if (rule == rules.end()) return WICK_WALK_BAD_ADDRESS;
    code = {address, rule->second};
    return WICK_WALK_MORE;
  }

  wick_walk_status walk_from(uint64_t pc) {
    state.registers[WICK_REGISTER_SP] = stack_base;
    wick_walk_from_registers(&state, pc);
    frames.clear();
    return walk::finish(*this, state, frames);
  }
};

}  // namespace wick::test
