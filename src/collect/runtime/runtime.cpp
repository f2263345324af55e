#include "runtime/runtime.hpp"

#include "base/text.hpp"
#include "runtime/beam/beam.hpp"
#include "runtime/dotnet/dotnet.hpp"
#include "runtime/hotspot/hotspot.hpp"
#include "runtime/perl/perl.hpp"
#include "runtime/php/php.hpp"
#include "runtime/python/python.hpp"
#include "runtime/ruby/ruby.hpp"
#include "runtime/unread.hpp"
#include "runtime/v8/image.hpp"

namespace wick::runtime {

namespace {

struct Recogniser {
  wick_runtime_kind kind;
  std::optional<std::string> (*read_facts)(const elf::ElfFile&);
  std::shared_ptr<Image> (*make_image)(std::string_view facts);
  // Names without their version, and the endings of scripts.
  std::string_view usual_names;
  std::string_view interpreter_command = {};
};

constexpr auto recognisers = std::to_array<Recogniser>({
    {WICK_RUNTIME_PYTHON, python::read_facts, python::make_image, "python libpython .py",
     "python3"},
    {WICK_RUNTIME_V8, v8::read_facts, v8::make_image, "node nodejs libnode .js"},
    {WICK_RUNTIME_HOTSPOT, hotspot::read_facts, hotspot::make_image, "java javac libjvm"},
    {WICK_RUNTIME_PHP, php::read_facts, php::make_image, "php php-fpm php-cgi libphp .php"},
    {WICK_RUNTIME_RUBY, ruby::read_facts, ruby::make_image,
     "ruby libruby libruby- bundle puma rails rake .rb"},
    {WICK_RUNTIME_PERL, perl::read_facts, perl::make_image, "perl libperl .pl"},
    {WICK_RUNTIME_DOTNET, dotnet::read_facts, dotnet::make_image, "dotnet libcoreclr .dll"},
    {WICK_RUNTIME_BEAM, beam::read_facts, beam::make_image, "beam erl escript elixir elixirc mix"},
    {WICK_RUNTIME_UNREADABLE, unread::read_facts, unread::make_image, ""},
});

}  // namespace

std::optional<Description> describe(const elf::ElfFile& file) {
  for (const Recogniser& each : recognisers) {
    if (auto facts = each.read_facts(file)) return Description{each.kind, std::move(*facts)};
  }
  return std::nullopt;
}

wick_runtime_kind guess_kind(std::string_view file_name) {
  const std::string_view stem = file_name.substr(0, file_name.find_first_of("0123456789."));
  for (const Recogniser& each : recognisers) {
    for (const std::string_view name : split(each.usual_names, ' ')) {
      if (name.empty()) continue;
      if (name.starts_with('.') ? file_name.ends_with(name) : stem == name) return each.kind;
    }
  }
  return WICK_RUNTIME_NONE;
}

std::vector<std::string> interpreter_commands() {
  std::vector<std::string> commands;
  for (const Recogniser& each : recognisers) {
    if (!each.interpreter_command.empty()) commands.emplace_back(each.interpreter_command);
  }
  return commands;
}

std::shared_ptr<Image> make_image(const Description& description) {
  for (const Recogniser& each : recognisers) {
    if (each.kind == description.kind) return each.make_image(description.facts);
  }
  return nullptr;
}

}  // namespace wick::runtime
