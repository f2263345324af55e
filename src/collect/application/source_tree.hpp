// The version of an application that is kept as source files. It starts from the files and folders
// that the application is entered by, and takes in each neighbour that those name. So another
// program in the same folder does not count, and neither do logs, uploads and tests.
#pragma once

#include <map>

#include "application/code_files.hpp"

namespace wick::application {

class SourceTree {
 public:
  SourceTree(CodeFiles& files, Language language) : files_(files), language_(language) {}

  // Offers what lies in the folder, and takes the files there that pin its dependencies.
  void add_root(const CodeFile& folder);
  // Takes a file, or a folder with all its code. `name` is its path below a root.
  void take(const CodeFile& file, std::string name);

  // Empty if no file was read.
  std::string version();

 private:
  struct Entry {
    CodeFile file;
    std::string name;
    int barren = 0;  // how many folders just above it hold no code
  };
  using Offers = std::multimap<uint32_t, Entry>;  // by name_hash

  void offer(Entry entry, bool is_in_root);
  void release(Offers& offers, const std::vector<uint32_t>& names, std::set<uint32_t>& seen);
  void read_file(const Entry& entry);
  void read_folder(const Entry& entry);
  std::string_view endings() const;
  std::string_view locks() const;

  CodeFiles& files_;
  Language language_;
  std::vector<Entry> taken_;  // and not read yet
  Offers if_imported_;
  Offers if_quoted_;
  std::set<uint32_t> imported_;
  std::set<uint32_t> quoted_;
  std::set<std::string> read_;  // by path
  CodeFile first_;
  VersionSum sum_;
};

// For an application that is one file.
std::string version_of_file(CodeFiles& files, const CodeFile& file);

// The first 64 KiB. For a parser.
std::string head_of_file(int file);

}  // namespace wick::application
