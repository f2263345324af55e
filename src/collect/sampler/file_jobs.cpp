#include "sampler/file_jobs.hpp"

#include <algorithm>

#include "base/lru.hpp"
#include "sampler/contents_id.hpp"
#include "unwind/table_builder.hpp"

namespace wick::sampler {
namespace {

struct ParsedFile {
  explicit ParsedFile(elf::ElfFile opened) : file(std::move(opened)) {}

  elf::ElfFile file;
  unwind::TableBuilder builder{file};
};

// Null if it is no ELF file.
ParsedFile* parsed(int fd, uint32_t file_id) {
  // The process exists to keep these.
  static Lru<uint32_t, std::unique_ptr<ParsedFile>> known(16);
  if (auto* found = known.find(file_id)) {
    (*found)->file.use(fd);
    return found->get();
  }
  auto file = elf::ElfFile::open(fd);
  return file ? known.insert(file_id, std::make_unique<ParsedFile>(std::move(*file))).get()
              : nullptr;
}

Inspection inspect_file(sandbox::Files files, uint32_t file_id, bool as_program) {
  ParsedFile* elf = parsed(files[0], file_id);
  if (elf == nullptr) return {};
  return {true, runtime::describe(elf->file), as_program ? contents_id(elf->file) : "",
          as_program && elf->builder.is_go()};
}

unwind::Chunk build_chunk(sandbox::Files files, uint32_t file_id, uint32_t index) {
  ParsedFile* elf = parsed(files[0], file_id);
  return elf != nullptr ? elf->builder.build(index) : unwind::Chunk();
}

}  // namespace

sandbox::Job<Inspection> inspection_job(int handle, uint32_t file_id, bool as_program) {
  return sandbox::in_parser<inspect_file>({handle}, file_id, as_program);
}

bool is_sound(const Inspection& inspection) {
  return inspection.version.size() <= contents_id_digits &&
         inspection.version.find_first_not_of("0123456789abcdef") == std::string::npos;
}

sandbox::Job<unwind::Chunk> chunk_job(int handle, uint32_t file_id, uint32_t index) {
  return sandbox::in_parser<build_chunk>({handle}, file_id, index);
}

bool is_sound(const unwind::Chunk& chunk) {
  const auto offset_of = [](wick_row row) { return row >> WICK_CHUNK_BITS; };
  const auto has_rule = [&chunk](wick_row row) { return (row & 0xffff) < chunk.rules.size(); };
  return chunk.rules.size() <= WICK_CHUNK_MAX_RULES && !chunk.rows.empty() &&
         offset_of(chunk.rows.front()) == 0 && std::ranges::all_of(chunk.rows, has_rule) &&
         std::ranges::adjacent_find(chunk.rows, std::greater_equal(), offset_of) ==
             chunk.rows.end();
}

}  // namespace wick::sampler
