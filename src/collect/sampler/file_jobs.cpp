#include "sampler/file_jobs.hpp"

#include <algorithm>

#include "application/native.hpp"
#include "base/lru.hpp"
#include "elf/contents_id.hpp"
#include "elf/go_build.hpp"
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
  const bool is_go = as_program && elf->builder.is_go();
  const auto build = is_go ? elf::find_go_build(elf->file) : std::nullopt;
  return {true,
          runtime::describe(elf->file),
          contents_id(elf->file),
          is_go,
          build ? build->main_module : "",
          as_program ? application::own_libraries_of(elf::dependencies_of(elf->file))
                     : application::OwnLibraries::None,
          build ? build->revision : "",
          runtime::context::find_published(elf->file, build)};
}

std::optional<unwind::Chunk> build_chunk(sandbox::Files files, uint32_t file_id, uint32_t index,
                                         int64_t changed_ns, const std::string& version) {
  ParsedFile* elf = parsed(files[0], file_id);
  if (elf == nullptr) return unwind::Chunk();
  unwind::Chunk chunk = elf->builder.build(index);
  const bool is_untouched = identify(files[0]).value_or(FileIdentity()).changed_ns == changed_ns;
  if (!is_untouched && contents_id(elf->file) != version) return std::nullopt;
  return chunk;
}

unwind::Chunk build_generated_chunk(sandbox::Files /*files*/, const std::string& code,
                                    uint64_t address, unwind::Range view) {
  const std::span bytes(reinterpret_cast<const uint8_t*>(code.data()), code.size());
  return unwind::infer_chunk(WICK_ELF_MACHINE, {address, bytes}, view);
}

}  // namespace

sandbox::Job<Inspection> inspection_job(int handle, uint32_t file_id, bool as_program) {
  return sandbox::in_parser<inspect_file>({handle}, file_id, as_program);
}

bool is_sound(const Inspection& inspection) {
  return inspection.version.size() <= elf::contents_id_digits &&
         inspection.version.find_first_not_of("0123456789abcdef") == std::string::npos;
}

sandbox::Job<std::optional<unwind::Chunk>> chunk_job(const MappedFile& file, uint32_t file_id,
                                                     uint32_t index) {
  return sandbox::in_parser<build_chunk>({file.fd.get()}, file_id, index, file.identity.changed_ns,
                                         file.contents_id);
}

sandbox::Job<unwind::Chunk> generated_chunk_job(const std::string& code, uint64_t address,
                                                unwind::Range view) {
  return sandbox::in_parser<build_generated_chunk>({}, code, address, view);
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
