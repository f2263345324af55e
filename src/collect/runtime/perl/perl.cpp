#include "runtime/perl/perl.hpp"

#include "runtime/file_facts.hpp"
#include "runtime/perl/layout.h"
#include "runtime/text_frames.hpp"

namespace wick::runtime::perl {
namespace {

// Most of the layout is not described anywhere, and a wrong one would send other data as names.
constexpr int oldest_release = 32;
constexpr int newest_release = 44;

Result<wick_perl_layout> describe_build(const elf::ElfFile& file, const elf::Exports& exports,
                                        const elf::Export& loop) {
  const int release = read_exported<uint8_t>(file, exports, "PL_version").value_or(0);
  if (release < oldest_release || release > newest_release) {
    return fail(ErrorKind::Failed, "it runs Perl 5.{}, and Wick reads 5.{} to 5.{}", release,
                oldest_release, newest_release);
  }
  wick_perl_layout layout{
      .loop = span_of(file, loop),
      .debug_loop = span_of(file, exports.find("Perl_runops_debug").value_or(loop)),
      .stash_has_names = release >= 36 ? 1U : 0U};
  const auto statement = exports.find("PL_curcop");
  const auto stack = exports.find("PL_curstackinfo");
  if (statement && stack) {
    layout.statement = from_base(file, statement->address);
    layout.stack = from_base(file, stack->address);
    return layout;
  }
  // It begins with the current stack.
  const auto fields = references_of(file, exports.find("Perl_caller_cx")).fields;
  const auto field = std::ranges::find_if(fields, [](int64_t at) { return at >= 128 && at < 512; });
  if (field == fields.end())
    return fail(ErrorKind::Failed, "this Perl does not keep its frames in a way that Wick knows");
  layout.is_threaded = 1;
  layout.stack = *field;
  layout.statement = *field - 16;
  return layout;
}

void spell(TextFrame& frame) {
  if (frame.file.starts_with("(eval ") || frame.file == "-e") frame.file = evaluated_file;
  if (frame.role != WICK_PERL_SUB) {
    frame.name = frame.role == WICK_PERL_SORT_BLOCK ? "<sort>" : "<main>";
  } else if (!frame.name.empty() && !frame.scope.empty()) {
    frame.name = frame.scope + "::" + frame.name;
  }
}

}  // namespace

std::optional<std::string> read_facts(const elf::ElfFile& file) {
  const elf::Exports exports(file);
  const auto loop = exports.find("Perl_runops_standard");
  return loop ? std::optional(sandbox::encode(describe_build(file, exports, *loop))) : std::nullopt;
}

std::shared_ptr<Image> make_image(std::string_view facts) {
  return make_text_image<wick_perl_layout>(WICK_RUNTIME_PERL,
                                           {FrameKind::Perl, Placement::Reentrant, spell}, facts);
}

}  // namespace wick::runtime::perl
