#include "sampler/probe_host.hpp"

#include <bpf/libbpf.h>

namespace wick::sampler {

std::shared_ptr<const bpf_object_open_opts> ProbeHost::open_options() const {
  return std::make_shared<bpf_object_open_opts>(Program::open_options(options_));
}

}  // namespace wick::sampler
