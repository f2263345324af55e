#include "sampler/kernel_types.hpp"

#include <bpf/btf.h>
#include <fmt/format.h>

#include <memory>

#include "support/catch.hpp"

namespace wick::test {
namespace {

using Btf = std::unique_ptr<btf, void (*)(btf*)>;

// Each member's name, place and size, down through the structs that are held by value.
std::string layout_of(const btf& types, int id) {
  const btf_type* type = btf__type_by_id(&types, btf__resolve_type(&types, id));
  std::string text = fmt::format("{}{{", btf__resolve_size(&types, id));
  for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); ++i) {
    const btf_member& member = btf_members(type)[i];
    text += fmt::format("{}@{}:{}", btf__name_by_offset(&types, member.name_off), member.offset,
                        layout_of(types, static_cast<int>(member.type)));
  }
  return text + '}';
}

}  // namespace

TEST_CASE("the selected kernel types keep their layout, and the rest are left out") {
  const char* path = "/sys/kernel/btf/vmlinux";
  const Btf wanted(btf__new_empty(), btf__free);
  btf__add_struct(wanted.get(), "task_struct___older", 0);
  btf__add_struct(wanted.get(), "no_such_type", 0);
  const auto file = sampler::select_kernel_types(path, *wanted);
  REQUIRE(file);

  const Btf all(btf__parse(path, nullptr), btf__free);
  const Btf few(btf__parse(fmt::format("/proc/self/fd/{}", file->get()).c_str(), nullptr),
                btf__free);
  REQUIRE(few);
  const auto task_in = [](const Btf& types) {
    const int id = btf__find_by_name_kind(types.get(), "task_struct", BTF_KIND_STRUCT);
    REQUIRE(id > 0);
    return layout_of(*types, id);
  };
  CHECK(task_in(few) == task_in(all));
  CHECK(btf__find_by_name_kind(few.get(), "mm_struct", BTF_KIND_STRUCT) < 0);
  CHECK_FALSE(sampler::select_kernel_types("/proc/self/status", *wanted));
}

}  // namespace wick::test
