#include "symbolize/kallsyms.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "base/byte_reader.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "debuginfo/demangle.hpp"

namespace wick::symbolize {
namespace {

constexpr size_t max_kallsyms_bytes = 64 << 20;
constexpr size_t usual_symbols = 250'000;
constexpr size_t entries_per_block = 32;
constexpr uint64_t module_alignment = 4096;
constexpr uint64_t max_module_function_bytes = 128 << 10;

struct KernelSymbol {
  uint64_t address = 0;
  uint32_t name_position = 0;
  uint16_t name_size = 0;  // 0 for data and for markers, which only end the function before
  uint16_t module = 0;     // 0 is the kernel itself
};

struct Listing {
  std::vector<KernelSymbol> symbols;
  std::string names;
  std::string last_module;
  uint16_t modules = 0;

  std::string_view name(const KernelSymbol& symbol) const {
    return std::string_view(names).substr(symbol.name_position, symbol.name_size);
  }

  // "ffffffffc0a01000 t nft_do_chain\t[nf_tables]"
  void add(std::string_view line) {
    const size_t space = line.find(' ');
    if (space == line.npos || line.size() < space + 4) return;
    const auto address = parse_integer<uint64_t>(line.substr(0, space), 16);
    const char type = line[space + 1];
    if (!address || *address == 0 || type == 'A' || type == 'a') return;
    const size_t tab = std::min(line.find('\t', space + 3), line.size());
    const std::string_view module = line.substr(tab);
    std::string_view symbol = line.substr(space + 3, tab - space - 3);
    // Padding in front of a function, and the assembler's own labels.
    if (symbol.starts_with("__pfx_") || symbol.starts_with("__cfi_") || symbol.starts_with('$')) {
      return;
    }
    if (!module.empty() && module != last_module) {
      last_module = module;
      modules = std::max<uint16_t>(modules + 1, 1);
    }
    // BPF programs share pages with unlisted code, so only their real lengths can bound them.
    const bool code = std::string_view("tTwW").find(type) != line.npos && module != "\t[bpf]" &&
                      symbol != "_etext" && symbol != "_einittext";
    symbol = code ? debuginfo::undecorated(symbol).substr(0, 512) : "";
    symbols.push_back({*address, static_cast<uint32_t>(names.size()),
                       static_cast<uint16_t>(symbol.size()),
                       module.empty() ? uint16_t{0} : modules});
    names += symbol;
  }

  // Of two at one address: a function before a section's marker, then the public name.
  bool precedes(const KernelSymbol& left, const KernelSymbol& right) const {
    if (left.address != right.address) return left.address < right.address;
    const auto rank = [](std::string_view text) {
      return std::tuple(text.empty(), text.ends_with("text_start") || text.ends_with("text_end"),
                        text.find_first_not_of('_'), text.size(), text);
    };
    return rank(name(left)) < rank(name(right));
  }
};

Result<Listing> read_listing(const std::string& path) {
  const Fd fd = TRY(open_file(path, O_RDONLY));
  Listing listing;
  // Growing would touch twice as many pages. Those that stay unused cost nothing.
  listing.symbols.reserve(usual_symbols);
  listing.names.reserve(usual_symbols * 24);
  std::string pending;
  std::array<uint8_t, 32768> block;
  for (size_t done = 0; done < max_kallsyms_bytes; done += block.size()) {
    const size_t size = read_at(fd.get(), done, block);
    std::string_view rest = pending.append(reinterpret_cast<const char*>(block.data()), size);
    for (size_t end = rest.find('\n'); end != rest.npos; end = rest.find('\n')) {
      listing.add(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
    pending.erase(0, pending.size() - std::min(rest.size(), block.size()));
    if (size < block.size()) return listing;
  }
  return fail(ErrorKind::Invalid, "{} is larger than {} bytes", path, max_kallsyms_bytes);
}

// Kallsyms gives no sizes. A module's last function is certain only to the end of its page.
uint64_t end_of(const KernelSymbol& symbol, const KernelSymbol* next) {
  const uint64_t page_end = (symbol.address | (module_alignment - 1)) + 1;
  if (next == nullptr) return page_end;
  const bool adjacent =
      next->module == symbol.module &&
      (symbol.module == 0 ||
       (next->name_size != 0 && next->address - symbol.address <= max_module_function_bytes));
  return adjacent ? next->address : std::min(page_end, next->address);
}

}  // namespace

class Kallsyms::Encoder {
 public:
  explicit Encoder(Kallsyms& table) : table_(table) {}

  // An empty name starts a gap.
  void add(uint64_t address, std::string_view name) {
    if (address < address_ || (name.empty() && name_.empty())) return;
    if (count_++ % entries_per_block == 0) {
      table_.blocks_.push_back({address, table_.entries_.size()});
      address_ = address;
      name_ = {};
    }
    const size_t shared = std::ranges::mismatch(name, name_).in1 - name.begin();
    add_uleb128(address - address_);
    add_uleb128(shared);
    table_.entries_.append(name.substr(shared)).push_back('\0');
    address_ = address;
    name_ = name;
  }

 private:
  void add_uleb128(uint64_t value) {
    for (; value >= 0x80; value >>= 7) table_.entries_ += static_cast<char>(value | 0x80);
    table_.entries_ += static_cast<char>(value);
  }

  Kallsyms& table_;
  size_t count_ = 0;
  uint64_t address_ = 0;
  std::string_view name_;
};

Result<Kallsyms> Kallsyms::load(const std::string& path) {
  Listing listing = TRY(read_listing(path));
  auto& symbols = listing.symbols;
  if (symbols.empty()) return fail(ErrorKind::Failed, "{} hides its addresses", path);
  std::ranges::sort(symbols,
                    [&](auto& left, auto& right) { return listing.precedes(left, right); });
  symbols.erase(std::ranges::unique(symbols, {}, &KernelSymbol::address).begin(), symbols.end());

  Kallsyms table;
  Encoder encoder(table);
  for (const KernelSymbol& symbol : symbols) {
    const KernelSymbol* next = &symbol == &symbols.back() ? nullptr : &symbol + 1;
    const uint64_t end = end_of(symbol, next);
    encoder.add(symbol.address, listing.name(symbol));
    if (next == nullptr || end != next->address) encoder.add(end, {});
    if (symbol.module != 0 || symbol.name_size == 0) continue;
    table.image_start_ = std::min(table.image_start_, symbol.address);
    table.image_end_ = end;
  }
  table.entries_.shrink_to_fit();
  return table;
}

template <typename Visit>
void Kallsyms::decode(const Block& block, Visit visit) const {
  ByteReader reader(std::string_view(entries_).substr(block.position));
  std::string name;
  uint64_t start = block.address;
  for (size_t entry = 0; entry < entries_per_block && !reader.at_end(); ++entry) {
    start += reader.uleb128();
    name.resize(std::min<uint64_t>(reader.uleb128(), name.size()));
    name += reader.c_string();
    if (!visit(start, name)) return;
  }
}

std::optional<std::string> Kallsyms::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(blocks_, address, {}, &Block::address);
  if (after == blocks_.begin()) return std::nullopt;
  std::string found;
  decode(*std::prev(after), [&](uint64_t start, const std::string& name) {
    if (start <= address) found = name;
    return start <= address;
  });
  return found.empty() ? std::nullopt : std::optional(std::move(found));
}

std::vector<Kallsyms::Range> Kallsyms::functions_called(std::string_view name) const {
  std::vector<Range> ranges;
  for (const Block& block : blocks_) {
    decode(block, [&](uint64_t start, const std::string& each) {
      if (!ranges.empty() && ranges.back().end == 0) ranges.back().end = start;
      if (each == name) ranges.push_back({start});
      return true;
    });
  }
  return ranges;
}

}  // namespace wick::symbolize
