#include "walkers/snapshot.hpp"

#include <algorithm>
#include <array>

#include "support/harness.hpp"

namespace wick::fuzz {
namespace {

void put_text(std::string& out, std::string_view text) {
  out.append(bytes_of(uint64_t{text.size()})).append(text);
}

void put_scraps(std::string& out, const Scraps& scraps) {
  out += bytes_of(uint64_t{scraps.bytes.size()});
  for (const auto& [address, bytes] : scraps.bytes) put_text(out += bytes_of(address), bytes);
  put_text(out, {reinterpret_cast<const char*>(scraps.reads.data()),
                 scraps.reads.size() * sizeof(Extent)});
}

std::string_view take_bytes(std::string_view& in, size_t size) {
  const std::string_view taken = in.substr(0, size);
  in.remove_prefix(taken.size());
  return taken;
}

uint64_t take_number(std::string_view& in) {
  return value_of<uint64_t>(take_bytes(in, sizeof(uint64_t)));
}

std::string_view take_text(std::string_view& in) {
  return take_bytes(in, take_number(in));
}

Scraps take_scraps(std::string_view& in) {
  Scraps scraps;
  for (uint64_t left = take_number(in); left > 0 && !in.empty(); --left) {
    const uint64_t address = take_number(in);
    scraps.bytes.emplace_hint(scraps.bytes.end(), address, take_text(in));
  }
  const std::string_view reads = take_text(in);
  scraps.reads.resize(reads.size() / sizeof(Extent));
  reads.copy(reinterpret_cast<char*>(scraps.reads.data()), scraps.reads.size() * sizeof(Extent));
  return scraps;
}

template <typename Container>
auto& any_in(Container& all, std::minstd_rand& random) {
  return *std::next(all.begin(), static_cast<ptrdiff_t>(random() % all.size()));
}

template <typename T>
std::span<uint8_t> bytes_in(T& value) {
  return {reinterpret_cast<uint8_t*>(&value), sizeof value};
}

std::span<uint8_t> any_read(Scraps& scraps, std::minstd_rand& random) {
  const Extent read = any_in(scraps.reads, random);
  auto& [address, bytes] = *std::prev(scraps.bytes.upper_bound(read.address));
  return {reinterpret_cast<uint8_t*>(bytes.data()) + (read.address - address), read.size};
}

std::span<uint8_t> choose_target(Snapshot& snapshot, std::minstd_rand& random) {
  const unsigned choice = random() % 16;
  if (choice == 0 && !snapshot.at_attach.reads.empty()) return any_read(snapshot.at_attach, random);
  if (choice == 1 && !snapshot.code.empty()) {
    return bytes_in(any_in(snapshot.code, random).second.rule);
  }
  if (choice == 2) return bytes_in(snapshot.start.pc);
  if (choice == 3) return bytes_in(random() % 2 == 0 ? snapshot.start.sp : snapshot.start.fp.value);
  if (choice == 4) return bytes_in(snapshot.start.is_late);
  if (choice == 5 || snapshot.at_sample.reads.empty()) return bytes_in(snapshot.start.registers);
  return any_read(snapshot.at_sample, random);
}

}  // namespace

bool Scraps::read(uint64_t address, std::span<uint8_t> into) const {
  const auto after = bytes.upper_bound(address);
  if (after == bytes.begin()) return false;
  const auto& [start, scrap] = *std::prev(after);
  if (address - start >= scrap.size()) return false;
  const size_t size =
      scrap.copy(reinterpret_cast<char*>(into.data()), into.size(), address - start);
  std::memset(into.data() + size, 0, into.size() - size);
  return true;
}

std::string encode(const Snapshot& snapshot) {
  std::string out;
  put_text(out, snapshot.runtime_file);
  out += bytes_of(snapshot.runtime_base);
  put_text(out, bytes_of(snapshot.start));
  out += bytes_of(uint64_t{snapshot.code.size()});
  for (const auto& [address, code] : snapshot.code) {
    put_text(out += bytes_of(address), bytes_of(code));
  }
  put_scraps(out, snapshot.at_attach);
  put_scraps(out, snapshot.at_sample);
  return out;
}

Snapshot decode(std::string_view bytes) {
  Snapshot snapshot{.runtime_file = std::string(take_text(bytes)),
                    .runtime_base = take_number(bytes),
                    .start = value_of<wick_walk>(take_text(bytes))};
  for (uint64_t left = take_number(bytes); left > 0 && !bytes.empty(); --left) {
    const uint64_t address = take_number(bytes);
    snapshot.code.emplace(address, value_of<wick_code>(take_text(bytes)));
  }
  snapshot.at_attach = take_scraps(bytes);
  snapshot.at_sample = take_scraps(bytes);
  return snapshot;
}

void mutate(Snapshot& snapshot, std::minstd_rand& random) {
  std::span<uint8_t> target = choose_target(snapshot, random);
  if (target.empty()) return;
  const bool is_by_word = random() % 3 != 0;
  const size_t skipped = random() % target.size();
  target = target.subspan(is_by_word ? skipped / 8 * 8 : skipped);
  target = target.first(std::min<size_t>(target.size(), 8));
  if (!is_by_word) {
    LLVMFuzzerMutate(target.data(), target.size(), target.size());
    return;
  }
  uint64_t value = 0;
  std::memcpy(&value, target.data(), target.size());
  constexpr std::array<uint64_t, 6> edges = {0, UINT64_MAX, INT64_MAX, INT32_MAX, 1U << 31, 0xffff};
  const unsigned choice = random() % 4;
  if (choice == 0) {
    value = edges[random() % edges.size()] << random() % 2 * 32;
  } else if (choice == 1 || snapshot.at_sample.reads.empty()) {
    value += (random() % 33 - 16) << (random() % 2 * 3);
  } else {
    // Another pointer that was followed, which makes cycles and objects of the wrong type.
    const std::span<uint8_t> other = any_read(snapshot.at_sample, random);
    const size_t at = random() % other.size() / 8 * 8;
    std::memcpy(&value, &other[at], std::min(sizeof value, other.size() - at));
  }
  std::memcpy(target.data(), &value, target.size());
}

}  // namespace wick::fuzz
