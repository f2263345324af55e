#include "runtime/hotspot/jvm.hpp"

#include "runtime/hotspot/methods.hpp"
#include "runtime/hotspot/spelling.hpp"

namespace wick::runtime::hotspot {
namespace {

// For this long each new place in a method wakes the agent, since a tool such as javac may end at
// any moment. After that only a new method does, which costs a service far less.
constexpr Duration youth = std::chrono::seconds(30);

uint32_t offset_in(uint64_t payload) {
  return payload >> WICK_HOTSPOT_OFFSET_SHIFT & WICK_HOTSPOT_OFFSET_MASK;
}

uint64_t intern(NamePool& names, const MethodFrame& method, bool is_inlined = false) {
  FrameText frame = method.frame.text();
  frame.is_inlined = is_inlined;
  return names.intern(frame);
}

uint64_t intern_stub(NamePool& names, std::string_view name) {
  return names.intern({.name = format_stub(name), .kind = FrameKind::Interpreter});
}

}  // namespace

Jvm::Jvm(const Process& process, Vm vm) : process_(process), vm_(std::move(vm)) {
  vm_.layout.mentions_sites = 1;
  layout_ = make_layout(WICK_RUNTIME_HOTSPOT, process_.base, vm_.layout);
}

void Jvm::name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
               wick_walk_status& /*status*/) {
  const std::span<const uint64_t> words = stack.frames;
  // A late walk takes its guards from memory as it is by then, which may be another class's.
  const bool doubts_late_words = stack.first_late_word < words.size() &&
                                 unloading_.may_have_happened(process_.memory, vm_, stack.taken);
  for (size_t i = 0; i < words.size(); i += wick_frame_words(words[i])) {
    if (words[i] >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_RUNTIME) {
      frames.push_back(words[i]);
      continue;
    }
    if (doubts_late_words && i >= stack.first_late_word) {
      frames.push_back(names.intern(unnamed_code(FrameKind::Java)));
      continue;
    }
    const CodeKey site{words[i] & WICK_RUNTIME_PAYLOAD_MASK,
                       i + 1 < words.size() ? words[i + 1] : 0};
    const Words* named = sites_.find(site);
    if (named == nullptr) named = &sites_.insert(site, read_site(site, names));
    frames.insert(frames.end(), named->begin(), named->end());
    if (named->empty()) frames.push_back(names.intern(unnamed_code(FrameKind::Java)));
  }
  if (vm_.layout.mentions_sites != 0 && steady_now() > attached_at_ + youth) {
    vm_.layout.mentions_sites = 0;
    layout_ = make_layout(WICK_RUNTIME_HOTSPOT, process_.base, vm_.layout);
  }
}

void Jvm::forget_names() {
  sites_.clear();
  scopes_.clear();
}

Jvm::Words Jvm::read_site(const CodeKey& site, NamePool& names) {
  switch (site.payload >> WICK_HOTSPOT_KIND_SHIFT) {
    case WICK_HOTSPOT_INTERPRETED:
      return read_interpreted(site, names);
    case WICK_HOTSPOT_COMPILED:
      return read_compiled(site, names);
    case WICK_HOTSPOT_STUB:
      return read_stub(site, names);
    default:
      return {};
  }
}

Jvm::Words Jvm::read_interpreted(const CodeKey& site, NamePool& names) const {
  const auto method = read_method(process_.memory, vm_, site.address,
                                  site.payload >> WICK_HOTSPOT_BCI_SHIFT & WICK_HOTSPOT_NO_BCI);
  if (!method) return {};
  uint64_t compared = (1ULL << WICK_HOTSPOT_BCI_SHIFT) - 1;
  if ((site.payload & WICK_HOTSPOT_HASH_MASK) == 0) compared -= WICK_HOTSPOT_HASH_MASK;
  if (((method->guard ^ site.payload) & compared) != 0) return {};
  return {intern(names, *method)};
}

Jvm::Words Jvm::read_compiled(const CodeKey& site, NamePool& names) {
  const auto code =
      Nmethod::read(process_.memory, vm_, site.address, static_cast<uint32_t>(site.payload));
  if (!code) return {};
  const uint32_t offset = offset_in(site.payload);
  const bool is_at_start = offset != 0 && code->is_in_prologue(offset);
  const auto scope = offset == 0 || is_at_start ? 0 : code->find_scope(offset);
  if (!scope) return {};
  Words words;
  if (*scope != 0) {
    words = read_scopes(site, *code, *scope, names);
  } else if (const auto method = read_method(process_.memory, vm_, code->method(),
                                             is_at_start ? 0 : WICK_HOTSPOT_NO_BCI)) {
    words = {intern(names, *method)};
  }
  // Compile ids are never reused, so any scope that was cached from freed code is never found.
  return code->is_current() ? words : Words();
}

Jvm::Words Jvm::read_scopes(const CodeKey& site, const Nmethod& code, uint32_t innermost,
                            NamePool& names) {
  Words words;
  for (uint32_t offset = innermost; offset != 0;) {
    if (words.size() == max_inlining_depth) return {};
    const CodeKey key{uint64_t{offset} << 32 | static_cast<uint32_t>(site.payload), site.address};
    const NamedScope* named = scopes_.find(key);
    if (named == nullptr) {
      const auto scope = code.scope(offset);
      if (!scope || (scope->caller == 0 && scope->method != code.method())) return {};
      const auto method = read_method(process_.memory, vm_, scope->method, scope->bci);
      if (!method) return {};
      named = &scopes_.insert(key, {intern(names, *method, scope->caller != 0), scope->caller});
    }
    words.push_back(named->word);
    offset = named->caller;
  }
  return words;
}

Jvm::Words Jvm::read_stub(const CodeKey& site, NamePool& names) const {
  if (site.address == WICK_HOTSPOT_FRAMES_ON_HEAP) return {names.intern(heap_frames_marker)};
  const Memory& memory = process_.memory;
  const auto size = memory.read<uint32_t>(site.address + vm_.layout.blob_size);
  const auto name =
      read_c_string(memory, memory.read<uint64_t>(site.address + vm_.fields.blob_name).value_or(0));
  if (size != static_cast<uint32_t>(site.payload) || !name || name->empty()) return {};
  // Intrinsics share a few blobs, and only the entry that was called tells them apart.
  if (const uint32_t entry = offset_in(site.payload); entry != 0 && name->starts_with("Stub")) {
    for (const auto& [routine, variable] : vm_.stub_variables) {
      if (memory.read<uint64_t>(variable) != site.address + entry) continue;
      return {intern_stub(names, routine)};
    }
  }
  return {intern_stub(names, *name)};
}

}  // namespace wick::runtime::hotspot
