#include "process/capabilities.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

namespace wick::process {
namespace {

constexpr uint64_t admin_capability = uint64_t{1} << CAP_SYS_ADMIN;

class OwnCapabilities {
 public:
  OwnCapabilities() { syscall(SYS_capget, &header_, sets_.data()); }

  bool has(int capability) const {
    return (sets_[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) != 0;
  }

  bool keep_only(uint64_t mask) {
    for (auto& set : sets_) {
      set.effective &= static_cast<uint32_t>(mask);
      set.permitted &= static_cast<uint32_t>(mask);
      set.inheritable &= static_cast<uint32_t>(mask);
      mask >>= 32;
    }
    // Root would otherwise get them back with its next exec.
    return syscall(SYS_capset, &header_, sets_.data()) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
  }

 private:
  __user_cap_header_struct header_{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets_{};
};

}  // namespace

bool has_admin() {
  return OwnCapabilities().has(CAP_SYS_ADMIN);
}

bool admin_is_spare() {
  const OwnCapabilities own;
  // A process that may load kernel modules can get back whatever it gives up.
  return own.has(CAP_SYS_ADMIN) && own.has(CAP_BPF) && own.has(CAP_PERFMON) &&
         own.has(CAP_CHECKPOINT_RESTORE) && !own.has(CAP_SYS_MODULE);
}

Result<> drop_spare_admin() {
  if (!admin_is_spare() || OwnCapabilities().keep_only(~admin_capability)) return {};
  return fail_errno("cannot give up CAP_SYS_ADMIN");
}

bool keep_only_admin() {
  return OwnCapabilities().keep_only(admin_capability);
}

}  // namespace wick::process
