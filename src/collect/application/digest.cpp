#include "application/digest.hpp"

#include <libdeflate.h>

#include <algorithm>

#include "application/jar.hpp"
#include "elf/contents_id.hpp"

namespace wick::application {
namespace {

constexpr size_t block_bytes = 1 << 20;
constexpr size_t max_names_in_file = 1024;

bool is_in_name(char letter) {
  const auto byte = static_cast<uint8_t>(letter);
  return byte >= 0x80 || std::isalnum(byte) != 0 || letter == '_' || letter == '-';
}

std::string_view leading_name(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_in_name)};
}

void add_names(std::string_view text, std::vector<uint32_t>& names) {
  while (!text.empty()) {
    const std::string_view name = leading_name(text);
    if (!name.empty()) names.push_back(name_hash(name));
    text.remove_prefix(std::max<size_t>(name.size(), 1));
  }
}

void find_python_imports(std::string_view text, Digest& digest) {
  for (size_t at = 0, end = 0; (at = text.find("import ", end)) != text.npos;) {
    const size_t start = end + text.substr(end, at - end).rfind('\n') + 1;
    const std::string_view head = trim(text.substr(start, at - start));
    end = text.find('\n', at);
    if (!head.empty() && !head.starts_with("from ") && !head.ends_with(':') && !head.ends_with(';'))
      continue;
    if (text.substr(at).starts_with("import (")) end = text.find(')', at);
    add_names(text.substr(start, end - start), digest.imported);
  }
}

// Perl's, which are not quoted.
void find_used_modules(std::string_view text, Digest& digest) {
  for (size_t at = 0; (at = text.find("\nuse ", at)) != text.npos;) {
    digest.imported.push_back(name_hash(leading_name(text.substr(at += 5))));
  }
}

bool follows_import(std::string_view before) {
  before = before.substr(before.size() - std::min<size_t>(before.size(), 32));
  before = before.substr(0, before.find_last_not_of(" (\n") + 1);
  return before.ends_with("require") || before.ends_with("from") || before.ends_with("import");
}

void find_strings(std::string_view text, Language language, Digest& digest) {
  const auto is_quote = [](char letter) {
    return letter == '"' || letter == '\'' || letter == '`';
  };
  const bool is_python = language == Language::Python;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!is_quote(text[at])) continue;
    std::string_view rest = text.substr(at + 1, 256);
    if (!is_python && rest.starts_with('.') && follows_import(text.substr(0, at))) {
      add_names(rest.substr(0, rest.find(text[at])), digest.imported);
      continue;
    }
    rest.remove_prefix(std::min(rest.find_first_not_of(is_python ? "." : "./"), rest.size()));
    const std::string_view name = leading_name(rest);
    const char next = name.size() < rest.size() ? rest[name.size()] : ' ';
    if (!name.empty() && (is_quote(next) || next == '.' || next == ':' || next == '/'))
      digest.quoted.push_back(name_hash(name));
  }
}

void keep_distinct(std::vector<uint32_t>& names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  names.resize(std::min(names.size(), max_names_in_file));
}

}  // namespace

uint32_t name_hash(std::string_view name) {
  name = name.substr(0, name.find('.'));
  return libdeflate_crc32(0, name.data(), name.size());
}

Digest digest_file(sandbox::Files files, Language language) {
  if (language == Language::Jar) return {jar_hash(files[0])};
  Digest digest;
  const uint64_t size = identify(files[0]).value_or(FileIdentity()).size;
  std::vector<uint8_t> block(std::min<uint64_t>(size, block_bytes));
  uint32_t crc = 0;
  for (uint64_t offset = 0; offset < size; offset += block.size()) {
    const size_t length = read_at(files[0], offset, block);
    crc = libdeflate_crc32(crc, block.data(), length);
    if (offset > 0 || language == Language::None) continue;
    const std::string_view text(reinterpret_cast<const char*>(block.data()), length);
    if (language == Language::Python) find_python_imports(text, digest);
    if (language == Language::Script) find_used_modules(text, digest);
    find_strings(text, language, digest);
  }
  digest.hash = size << 32 | crc;
  keep_distinct(digest.imported);
  keep_distinct(digest.quoted);
  return digest;
}

void VersionSum::add(std::string_view name, uint64_t hash) {
  for (const uint64_t part :
       {uint64_t{libdeflate_crc32(0, name.data(), name.size())}, name.size()}) {
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15 + part;
  }
  sum_ += (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  ++count_;
}

std::string VersionSum::text() const {
  return count_ == 0 ? "" : fmt::format("{:016x}", sum_).substr(0, elf::contents_id_digits);
}

}  // namespace wick::application
