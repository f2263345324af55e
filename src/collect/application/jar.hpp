// What a jar's index and manifest say. For a parser. Reads an index of up to 16 MiB.
#pragma once

#include "sandbox/job.hpp"

namespace wick::application {

struct JarFacts {
  std::string main_class;  // Spring Boot's Start-Class, where there is one
  std::vector<std::string> class_path;
  std::vector<std::string> prefixes;  // of the packages of its classes; at most 64
  bool has_class = false;             // the one asked about
  bool is_boot = false;               // it keeps its own classes apart from its libraries
  bool has_many_artifacts = false;    // as one that Maven has shaded has
};

// Of the names and checksums of its entries, so that building the same code again gives the same.
uint64_t jar_hash(int file);

JarFacts read_jar(sandbox::Files files, const std::string& wanted_class);

// "com.shop" for "com/shop/web/Cart.class". Empty for a class with no package.
std::string package_prefix(std::string_view class_file);

std::string class_file_of(std::string class_name);

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::JarFacts> = [] {
  using wick::application::JarFacts;
  return std::tuple(&JarFacts::main_class, &JarFacts::class_path, &JarFacts::prefixes,
                    &JarFacts::has_class, &JarFacts::is_boot, &JarFacts::has_many_artifacts);
}();
