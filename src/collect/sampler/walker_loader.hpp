// Keeps the BPF objects that walk stacks loaded with the walkers of just the runtimes in use. To
// add one it loads a copy of the object over the same maps, and moves the hooks to that copy; see
// docs/internals/bpf-budget.md. The collector's thread, which never waits for the verifier: one
// copy at a time is verified on another thread.
#pragma once

#include <future>
#include <memory>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

struct bpf_object;
struct bpf_object_skeleton;

namespace wick::sampler {

// A set of runtimes has one bit for each wick_runtime_kind.
class WalkerLoader {
 public:
  explicit WalkerLoader(uint64_t runtimes);

  // These two return an errno value, or 0. The first opens an object that has walkers once more,
  // with only those in use, so it comes before anything is set in the object.
  int reopen(bpf_object_skeleton& skeleton, const std::string& btf_path) const;
  // update() replaces the programs and links of a skeleton that has walkers, which must therefore
  // outlive the last call of that.
  int load(bpf_object_skeleton& skeleton, std::string btf_path);

  // Adds to the runtimes in use, and switches to each copy that is ready.
  void update(uint64_t runtimes);

  // Whether update() should soon be called again.
  bool is_loading() const;

 private:
  using Copy = std::unique_ptr<bpf_object, void (*)(bpf_object*)>;

  struct Object {
    bpf_object_skeleton* skeleton;
    std::string btf_path;
    uint64_t walkers;
    Copy current;  // null while the skeleton's own programs run
    Copy next;
    uint64_t next_walkers = 0;
    std::future<int> verified;  // last, so that it is waited for before `next` is closed
    SteadyTime retry_at;
  };

  [[nodiscard]] Result<> begin_copy(Object& object) const;
  [[nodiscard]] static Result<> switch_to_copy(Object& object);

  uint64_t wanted_;
  std::vector<Object> objects_;
};

}  // namespace wick::sampler
