#include "runtime/v8/cache.hpp"

namespace wick::runtime::v8 {
namespace {

using namespace std::chrono_literals;

constexpr size_t full_bytes = 16 << 20;
constexpr size_t spare_bytes = 2 << 20;
constexpr Duration sweep_interval = 30s;
constexpr size_t most_code_per_function = 4;
constexpr size_t node_bytes = 128;

// A long script takes milliseconds to read, so it is worth more than its functions.
constexpr size_t long_script_bytes = 64 << 10;

size_t bytes_of(const Cache::SharedScript& script) {
  return node_bytes + sizeof(Script) + script->bytes();
}

size_t bytes_of(const Code& code) {
  size_t bytes = sizeof code + code.places.bytes();
  for (const Inlining& inlining : code.inlinings) {
    bytes += sizeof inlining + inlining.function.name.size();
  }
  return bytes;
}

size_t bytes_of(const Function& function) {
  size_t bytes =
      node_bytes + sizeof function + function.label.name.size() + function.places.bytes();
  for (const Code& code : function.code) bytes += bytes_of(code);
  return bytes;
}

}  // namespace

const Cache::SharedScript& Cache::add(const Key& key, SharedScript script) {
  bytes_ += bytes_of(script);
  return scripts_.insert(key, std::move(script));
}

Function& Cache::add(const Key& key, Function function) {
  bytes_ += bytes_of(function);
  return functions_.insert(key, std::move(function));
}

void Cache::add(const Key& key, Words words) {
  frame_bytes_ += words.size() * sizeof(uint64_t);
  if (frame_bytes_ > spare_bytes) forget_frames();
  frames_.insert(key, std::move(words));
}

void Cache::forget_frames() {
  frames_.clear();
  frame_bytes_ = 0;
}

const Code& Cache::add(Function& function, Code code) {
  bytes_ += bytes_of(code);
  if (function.code.size() == most_code_per_function) function.code.erase(function.code.begin());
  return function.code.emplace_back(std::move(code));
}

bool Cache::is_overfull() const {
  return bytes_ > 2 * full_bytes;
}

void Cache::trim() {
  if (bytes_ > full_bytes) {
    functions_.clear();
    scripts_.clear();
    bytes_ = 0;
  }
  const SteadyTime now = steady_now();
  if (bytes_ < spare_bytes || now < swept_at_ + sweep_interval) return;
  swept_at_ = now;
  functions_.sweep_if([](const Key&, const Function&) { return true; });
  scripts_.sweep_if([](const Key&, const SharedScript& script) {
    return script.use_count() == 1 && script->bytes() <= long_script_bytes;
  });
  bytes_ = 0;
  const auto count = [this](const Key&, const auto& value) { bytes_ += bytes_of(value); };
  functions_.for_each(count);
  scripts_.for_each(count);
}

}  // namespace wick::runtime::v8
