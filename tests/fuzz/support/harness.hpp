// What a fuzzer defines, and what it may use. An input may take 10 s of CPU time.
#pragma once

#include <cstdint>
#include <cstring>
#include <source_location>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/result.hpp"
#include "profile/profile.hpp"

// libFuzzer's own mutations, for a custom mutator to apply to a part of its input.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace wick::fuzz {

// Each fuzzer defines these two. The seeds go in the current folder.
void write_seeds();
void run_input(std::string_view input);

// A failure is a finding.
void require(bool holds, std::string_view what = {},
             std::source_location where = std::source_location::current());

template <typename T>
T must(Result<T> result, std::source_location where = std::source_location::current()) {
  require(result.has_value(), result ? "" : result.error().message, where);
  return take_value(std::move(result));
}

void require_valid_text(std::string_view text);

// What profile/profile.hpp promises.
void require_sound(const Profile& profile);

void write_file(const std::string& path, std::string_view bytes);

// $TESTS is the folder tests/, and $SCRATCH is scratch_folder().
void shell(const std::string& command);

// Emptied by tests/fuzz/run.
std::string scratch_folder();

Fd file_holding(std::string_view bytes);

// Removes the first byte, by which an input chooses what to try. 0 if there is none.
uint8_t take_choice(std::string_view& input);

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Bytes that are missing count as zeros.
template <typename T>
T value_of(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace wick::fuzz
