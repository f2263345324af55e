// What the sampler has a parser do with a file, and the checks of what comes back. The parser keeps
// the headers and indexes of its last 16 files, which it knows by their ids.
#pragma once

#include "application/launch.hpp"
#include "runtime/context/published.hpp"
#include "runtime/runtime.hpp"
#include "sampler/mapped_file.hpp"
#include "sandbox/job.hpp"
#include "unwind/chunk.hpp"
#include "unwind/code.hpp"

namespace wick::sampler {

struct Inspection {
  bool is_elf = false;
  std::optional<runtime::Description> runtime;
  std::string version;                    // its elf::contents_id
  bool is_go = false;                     // only if it was asked about as a program
  std::string go_module;                  // likewise
  application::OwnLibraries libraries{};  // likewise
  std::string go_revision;                // likewise
  runtime::context::Published published;
};

sandbox::Job<Inspection> inspection_job(int handle, uint32_t file_id, bool as_program);
bool is_sound(const Inspection& inspection);

// Gives nothing if the file has been rewritten since it was inspected.
sandbox::Job<std::optional<unwind::Chunk>> chunk_job(const MappedFile& file, uint32_t file_id,
                                                     uint32_t index);
// Whether it has the form that the walker relies on. The rules themselves may say anything, as
// the file may.
// For `view`, of code that was copied from `address` in a process.
sandbox::Job<unwind::Chunk> generated_chunk_job(const std::string& code, uint64_t address,
                                                unwind::Range view);
bool is_sound(const unwind::Chunk& chunk);

}  // namespace wick::sampler

namespace wick {

template <>
inline constexpr auto sandbox::fields<runtime::Description> =
    std::tuple(&runtime::Description::kind, &runtime::Description::facts);
template <>
inline constexpr auto sandbox::fields<runtime::context::Published> =
    std::tuple(&runtime::context::Published::kind, &runtime::context::Published::value);
template <>
inline constexpr auto sandbox::fields<sampler::Inspection> = std::tuple(
    &sampler::Inspection::is_elf, &sampler::Inspection::runtime, &sampler::Inspection::version,
    &sampler::Inspection::is_go, &sampler::Inspection::go_module, &sampler::Inspection::libraries,
    &sampler::Inspection::go_revision, &sampler::Inspection::published);
template <>
inline constexpr auto sandbox::fields<unwind::Chunk> =
    std::tuple(&unwind::Chunk::rules, &unwind::Chunk::rows);

}  // namespace wick
