// What a parser makes of one file of an application. Looks for names in its first 1 MiB.
#pragma once

#include "sandbox/job.hpp"

namespace wick::application {

enum class Language : uint8_t {
  None,
  Python,
  JavaScript,
  Jar,
  Script
};  // the last is PHP, Ruby or Perl

struct Digest {
  uint64_t hash = 0;  // of the contents alone, and the same on every host
  // Names by which it may load other files, each as its name_hash.
  std::vector<uint32_t> imported;
  std::vector<uint32_t> quoted;  // at the start of a string, as Django's settings list applications
};

Digest digest_file(sandbox::Files files, Language language);

// Of a file's name up to its first dot.
uint32_t name_hash(std::string_view name);

// Adds up digests, in any order, to the label `version`.
class VersionSum {
 public:
  void add(std::string_view name, uint64_t hash);
  uint64_t hash() const { return sum_; }
  size_t count() const { return count_; }
  std::string text() const;  // empty if nothing was added

 private:
  uint64_t sum_ = 0;
  size_t count_ = 0;
};

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::Digest> =
    std::tuple(&wick::application::Digest::hash, &wick::application::Digest::imported,
               &wick::application::Digest::quoted);
