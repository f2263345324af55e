// What an interpreter, a JVM or the dynamic loader was asked to run. Only the words that say so are
// kept where possible, since any other may be a secret. Any thread.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sandbox/wire.hpp"

namespace wick::application {

using Words = std::span<const std::string>;

// How a process was started.
struct Invocation {
  std::vector<std::string> arguments;
  std::string environment;  // entries that end in a NUL
  std::string started_as;   // the path that execve was given, if known
  std::string executable;

  std::string variable(std::string_view name) const;
};

enum class Target : uint8_t {
  None,  // only a name is known
  PythonScript,
  PythonModule,
  NodeScript,
  NodeProject,  // a framework's launcher runs what is in the working folder
  Jar,
  JavaClass,
  JavaSource,
  JavaArguments,  // `paths` is a command line that names a file of more arguments
  Executable,     // that the dynamic loader was given
  Libraries,      // of the executable that is running
  Script,         // in PHP, Ruby or Perl
  Project,        // a server or a framework's command runs what is in that folder
  Assembly,       // .NET's, beside those that it uses
  BeamModules,    // a release's folder or an escript, and in `paths` other folders of modules
};

// How a compiled program could find shared libraries of its own.
enum class OwnLibraries : uint8_t { None, ByVariable, ByRunPath };

struct Launch {
  Target kind = Target::None;
  std::string target;
  std::string name;  // gives way to that of its project, if it is generic
  std::string role;  // follows the name, where one application is run in several ways: "-celery"
  std::vector<std::string> paths;     // PYTHONPATH, LD_LIBRARY_PATH, or the class path
  std::vector<std::string> prefixes;  // of Python's installation
  std::string first_folder;           // $PWD, in case it has changed its working folder since
  std::string settings;               // gunicorn's file
  // Its children load the application for themselves, so they may run newer code than it does.
  bool has_workers = false;
  bool is_worker = false;  // it is such a child, and not a fork
  bool preloads = false;   // gunicorn's master loads it for them after all
};

// Nothing for code given inline, or for a program that embeds the runtime.
std::optional<Launch> python_launch(const Invocation& invocation);
std::optional<Launch> node_launch(const Invocation& invocation);
std::optional<Launch> java_launch(const Invocation& invocation);
std::optional<Launch> php_launch(const Invocation& invocation);
std::optional<Launch> ruby_launch(const Invocation& invocation);
std::optional<Launch> perl_launch(const Invocation& invocation);
std::optional<Launch> dotnet_launch(const Invocation& invocation);
std::optional<Launch> beam_launch(const Invocation& invocation);

// Whether multiprocessing started it, to go on with its parent's program.
bool is_python_spawn(Words arguments);

// Whether the file of that name is ld.so, which can be run with a program as its argument.
bool is_loader(std::string_view path);
// The arguments from that program on.
Words after_loader(Words arguments);

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::Launch> = [] {
  using wick::application::Launch;
  return std::tuple(&Launch::kind, &Launch::target, &Launch::name, &Launch::role, &Launch::paths,
                    &Launch::prefixes, &Launch::first_folder, &Launch::settings,
                    &Launch::has_workers, &Launch::is_worker, &Launch::preloads);
}();
