#include "application/reading.hpp"

#include "application/compiled_modules.hpp"
#include "application/java.hpp"
#include "application/native.hpp"
#include "application/node.hpp"
#include "application/python.hpp"
#include "application/scripts.hpp"

namespace wick::application {
namespace {

Reading read_target(CodeFiles& files, const Launch& launch) {
  switch (launch.kind) {
    case Target::PythonScript:
    case Target::PythonModule:
      return read_python(files, launch);
    case Target::NodeScript:
    case Target::NodeProject:
      return read_node(files, launch);
    case Target::Jar:
    case Target::JavaClass:
    case Target::JavaSource:
    case Target::JavaArguments:
      return read_java(files, launch);
    case Target::Executable:
    case Target::Libraries:
      return read_native(files, launch);
    case Target::Script:
    case Target::Project:
      return read_scripts(files, launch);
    case Target::Assembly:
      return read_assemblies(files, launch);
    case Target::BeamModules:
      return read_beam_modules(files, launch);
    case Target::None:
      break;
  }
  return {};
}

Result<Reading> read_application(sandbox::Opener& opener, const Credentials& credentials,
                                 const Launch& launch) {
  CodeFiles files(opener, credentials, launch.first_folder);
  Reading reading = read_target(files, launch);
  TRY(files.outcome());
  reading.changed_ns = files.changed_ns();
  return reading;
}

}  // namespace

sandbox::Job<Reading> reading_job(int root, int cwd, const Credentials& credentials,
                                  const Launch& launch) {
  auto job = sandbox::in_opener<read_application>({root, cwd}, credentials, launch);
  job.needs_parser = true;
  return job;
}

}  // namespace wick::application
