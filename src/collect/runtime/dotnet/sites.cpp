#include "runtime/dotnet/sites.hpp"

#include "base/hash.hpp"

namespace wick::runtime::dotnet {
namespace {

// Code that has changed hands may do so twice between two looks, so it must first prove lasting.
constexpr Duration tenant_trial = std::chrono::seconds(2);
constexpr size_t max_images = 256;

}  // namespace

Sites::Method Sites::read_method(const CodeBlock& block) {
  MethodIdentity identity = code_.identify(block.method);
  if (identity.image == 0) return {std::move(identity.dynamic_name)};
  Loaded* loaded = assemblies_.find(identity.image);
  if (loaded == nullptr || !loaded->assembly || block.may_be_freed)
    loaded = &assemblies_.insert(identity.image, {Assembly::open(process_.memory, identity.image)});
  if (!loaded->assembly) return {};
  Method method{loaded->assembly->method_name(identity.row)};
  if (block.debug_info == 0 || block.may_be_freed) return method;
  const PdbName& pdb = loaded->assembly->pdb();
  if (!loaded->pdb) loaded->pdb = locate_pdb(process_, identity.image, pdb);
  if (*loaded->pdb)
    method.lines = read_lines(*process_.reader, loaded->pdb->get(), pdb.id, identity.row);
  return method;
}

bool Sites::was_there(uint64_t start, const std::string& name, SteadyTime taken) {
  Tenant* tenant = tenants_.find(start);
  // With no earlier look, only a later one can bear this one out.
  if (tenant == nullptr || tenant->name != hash_text(name)) {
    const Duration wait = tenant == nullptr ? Duration::zero() : tenant_trial;
    tenant = &tenants_.insert(start, {hash_text(name), steady_now() + wait});
  }
  return tenant->since <= taken;
}

const LastingImage* Sites::known_image_at(uint64_t address) const {
  const auto found = std::ranges::find_if(images_, [&](const LastingImage& each) {
    return address >= each.begin && address < each.end;
  });
  return found != images_.end() ? &*found : nullptr;
}

Site Sites::find(uint64_t address, bool is_interrupted, SteadyTime taken, NamePool& names) {
  const uint64_t key = address << 1 | (is_interrupted ? 1 : 0);
  if (const Site* known = sites_.find(key)) return *known;
  const LastingImage* image = known_image_at(address);
  if (image == nullptr && images_.size() < max_images) {
    if (const auto found = code_.lasting_image_at(address)) image = &images_.emplace_back(*found);
  }
  std::array<uint64_t, 2> place{};
  if (image != nullptr) {
    place = {image->id, key - (image->begin << 1)};
    if (const Site* known = precompiled_.find(place)) return *known;
  }
  bool is_lasting = false;
  Site site = read(address, is_interrupted, taken, names, is_lasting);
  if (!is_lasting) return site;
  if (image == nullptr) return sites_.insert(key, site);
  site.method = 0;
  return precompiled_.insert(place, site);
}

Site Sites::read(uint64_t address, bool is_interrupted, SteadyTime taken, NamePool& names,
                 bool& is_lasting) {
  const auto block = code_.find(address);
  if (!block) return {};
  if (block->method == 0) return {.kind = Site::Kind::Stub};

  Site site{.method = block->method,
            .shape = shape_at(process_.memory, block->start, address, is_interrupted),
            .kind = Site::Kind::Method};
  // One such method takes the place of another within milliseconds, and nothing tells them apart.
  if (block->is_dynamic) {
    site.word = names.intern({.name = "{dynamic method}", .kind = FrameKind::Dotnet});
    return site;
  }
  const Method* method = block->may_be_freed ? nullptr : methods_.find(block->start);
  if (method == nullptr || method->name.empty())
    method = &methods_.insert(block->start, read_method(*block));
  if (method->name.empty() ||
      (block->may_be_freed && !was_there(block->start, method->name, taken)))
    return site;
  FrameText frame{.name = method->name, .kind = FrameKind::Dotnet};
  if (!method->lines.points.empty()) {
    frame.file = method->lines.file;
    frame.start_line = method->lines.points.front().line;
    frame.line = method->lines.line_at(
        il_offset_at(process_.memory, block->debug_info, offsets_.release, address - block->start));
  }
  site.word = names.intern(frame);
  is_lasting = !block->may_be_freed;
  return site;
}

}  // namespace wick::runtime::dotnet
