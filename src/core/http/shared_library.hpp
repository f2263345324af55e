// A library that is loaded only when it is needed, so that an agent without a server or metrics
// does not pay for its memory. It is never unloaded. Any thread.
#pragma once

#include <dlfcn.h>

#include "base/result.hpp"

namespace wick::http {

class SharedLibrary {
 public:
  // `need` says what it is for, and how to install it.
  [[nodiscard]] static Result<SharedLibrary> load(const char* file, std::string_view need) {
    void* handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) return fail(ErrorKind::Failed, "{} ({})", need, dlerror());
    return SharedLibrary(file, handle);
  }

  template <typename Function>
  [[nodiscard]] Result<> bind(const char* name, Function& function) const {
    function = reinterpret_cast<Function>(dlsym(handle_, name));
    if (function != nullptr) return {};
    return fail(ErrorKind::Failed, "{} is too old: it lacks {}", file_, name);
  }

 private:
  SharedLibrary(const char* file, void* handle) : file_(file), handle_(handle) {}

  const char* file_;
  void* handle_;
};

}  // namespace wick::http
