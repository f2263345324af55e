#include "sampler/kernel_types.hpp"

#include <bpf/btf.h>
#include <sys/mman.h>

#include <memory>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/files.hpp"

namespace wick::sampler {
namespace {

using Btf = std::unique_ptr<btf, void (*)(btf*)>;

// As libbpf matches it: without the ___suffix of another version's spelling. Empty for a type that
// no relocation can start from.
std::string_view name_of(const btf& types, uint32_t id) {
  const btf_type* type = btf__type_by_id(&types, id);
  if (!btf_is_composite(type) && !btf_is_any_enum(type) && !btf_is_typedef(type)) return {};
  const char* text = btf__name_by_offset(&types, type->name_off);
  const std::string_view name = text != nullptr ? text : "";
  return name.substr(0, name.rfind("___"));
}

// The fields of `type` that hold the ids of other types.
std::vector<uint32_t*> references_of(btf_type* type) {
  std::vector<uint32_t*> ids;
  if (btf_is_composite(type)) {
    for (int i = 0; i < btf_vlen(type); ++i) ids.push_back(&btf_members(type)[i].type);
  } else if (btf_is_array(type)) {
    ids = {&btf_array(type)->type, &btf_array(type)->index_type};
  } else if (btf_is_ptr(type) || btf_is_typedef(type) || btf_is_mod(type)) {
    ids = {&type->type};
  }
  return ids;
}

// `chosen` grows as references are found. A type's place in it, from 1, is its new id.
Result<Btf> copy_types(const btf& all, std::vector<uint32_t> chosen) {
  Btf few(btf__new_empty(), btf__free);
  std::unordered_map<uint32_t, uint32_t> new_ids = {{0, 0}};
  for (size_t i = 0; i < chosen.size(); ++i) new_ids[chosen[i]] = i + 1;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const btf_type* source = btf__type_by_id(&all, chosen[i]);
    if (!few || source == nullptr || btf__add_type(few.get(), &all, source) < 0) {
      return fail_errno("cannot copy the kernel's types");
    }
    auto* copy = const_cast<btf_type*>(btf__type_by_id(few.get(), i + 1));
    // To a relocation all pointers are alike.
    if (btf_is_ptr(copy)) copy->type = 0;
    for (uint32_t* id : references_of(copy)) {
      const auto [known, is_new] = new_ids.try_emplace(*id, chosen.size() + 1);
      if (is_new) chosen.push_back(*id);
      *id = known->second;
    }
  }
  return few;
}

// A kernel built to shuffle a structure's fields keeps them in a member with no name.
std::optional<uint32_t> offset_in(const btf& types, uint32_t id, std::string_view field,
                                  int depth) {
  const btf_type* type = btf__type_by_id(&types, id);
  if (type == nullptr || !btf_is_composite(type)) return std::nullopt;
  for (int i = 0; i < btf_vlen(type); ++i) {
    const btf_member& member = btf_members(type)[i];
    const uint32_t offset = btf_member_bit_offset(type, i) / 8;
    const char* name = btf__name_by_offset(&types, member.name_off);
    if (name != nullptr && name == field) return offset;
    const auto inner = member.name_off == 0 && depth > 0
                           ? offset_in(types, member.type, field, depth - 1)
                           : std::nullopt;
    if (inner) return offset + *inner;
  }
  return std::nullopt;
}

}  // namespace

Result<uint32_t> kernel_field_offset(const char* path, const char* structure,
                                     std::string_view field) {
  const Btf all(btf__parse(path, nullptr), btf__free);
  if (!all) return fail_errno("cannot read {}", path);
  const auto offset =
      offset_in(*all, btf__find_by_name_kind(all.get(), structure, BTF_KIND_STRUCT), field, 2);
  if (!offset) return fail(ErrorKind::Failed, "{} has no {}.{}", path, structure, field);
  return *offset;
}

Result<Fd> select_kernel_types(const char* path, const btf& wanted) {
  const Btf all(btf__parse(path, nullptr), btf__free);
  if (!all) return fail_errno("cannot read {}", path);
  std::unordered_set<std::string_view> names;
  for (uint32_t id = 1; id < btf__type_cnt(&wanted); ++id) names.insert(name_of(wanted, id));
  std::vector<uint32_t> chosen;
  for (uint32_t id = 1; id < btf__type_cnt(all.get()); ++id) {
    const std::string_view name = name_of(*all, id);
    if (!name.empty() && names.contains(name)) chosen.push_back(id);
  }
  const Btf few = TRY(copy_types(*all, std::move(chosen)));

  uint32_t size = 0;
  const auto* bytes = static_cast<const char*>(btf__raw_data(few.get(), &size));
  Fd file(memfd_create("btf", MFD_CLOEXEC));
  if (bytes == nullptr || !file) return fail_errno("cannot write the kernel's types");
  TRY(write_all(file.get(), {bytes, size}));
  return file;
}

}  // namespace wick::sampler
