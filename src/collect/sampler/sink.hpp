// What the sampler and its probes find, and who hears of it. The collector's thread.
#pragma once

#include <span>
#include <string>

#include "application/program.hpp"
#include "profile/types.hpp"
#include "runtime/context/notes.hpp"
#include "sampler/file_store.hpp"
#include "sampler/sample_clock.hpp"

namespace wick::sampler {

using HostedProgram = application::Program;

struct ProcessInfo {
  wick_process_key key{};
  wick_task_ids ids{};
  bool is_kernel_thread = false;
  std::string name;
  std::string started_as;                // the path that execve was given, if known
  std::optional<Executable> executable;  // none while the process is being loaded or torn down
  wick_file_key executable_key{};
  std::optional<HostedProgram> hosted;
  std::optional<HostedProgram> loaded;  // what ld.so runs, if that is the executable
  std::string unified_cgroup;           // paths from the host's root cgroup
  std::string systemd_cgroup;
};

// What kept a thread from running when it was ready to.
enum class Holder : uint8_t { None, BusyCpu, Quota };

struct RawSample {
  wick_process_key process{};
  std::string_view process_name;
  wick_walk_status status = WICK_WALK_ROOT;
  std::span<const uint64_t> kernel;  // addresses, from the leaf
  std::span<const uint64_t> user;    // frames as in walk_state.h, from the leaf
  ProfileType type = ProfileType::Cpu;
  int64_t value = 1;  // in the type's unit, but for CPU in samples
  Holder held_by = Holder::None;
  std::optional<SampleTime> time;  // decides its window; none for what was read just now
  Duration waited{};               // the length of the wait that ended then
  // Of each of the samples that make up the value. 0 for CPU, and for what no chance decided.
  int64_t weight = 0;
  uint32_t tid = 0;
  Duration waited_before{};  // of the same wait, and counted already
  const runtime::context::Context* context = nullptr;
  std::pair<std::string_view, std::string_view> label;  // an event's own
};

class Sink {
 public:
  virtual ~Sink() = default;

  // Comes before a process's samples, and again at least every 17 s while they go on.
  virtual void on_process(const ProcessInfo& process) = 0;
  // A runtime has been found in a process that was described without one.
  virtual void on_runtime(const wick_process_key& process, const HostedProgram& hosted) = 0;
  virtual void on_sample(const RawSample& sample) = 0;
  // Whether a rule drops the samples of this process, which has been described.
  virtual bool excludes(const wick_process_key& /*process*/) { return false; }
  // The type cannot be collected from that process. Say so in every window in which it is true.
  virtual void on_gap(const wick_process_key& /*process*/, ProfileType /*type*/,
                      std::string_view /*reason*/) {}
};

}  // namespace wick::sampler
