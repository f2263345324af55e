#include "query/functions/index.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/spelling/identity.hpp"
#include "formats/spelling/origin.hpp"
#include "profile/own_code.hpp"
#include "profile/runtimes.hpp"
#include "query/source.hpp"

namespace wick::query {
namespace {

constexpr size_t max_own_packages = 1000;

std::vector<std::string> own_packages(const Labels& labels) {
  const std::string listed = label_value(labels, own_code_label);
  std::vector<std::string> packages;
  for (const std::string_view package : split(listed, ',')) {
    if (!package.empty() && packages.size() < max_own_packages) packages.emplace_back(package);
  }
  return packages;
}

// Calls `visit` with the root of each stack, and each frame that the stack before lacks.
void visit_by_root(const StackTable& stacks, const auto& visit) {
  FrameId root = 0;
  for (StackId id = 0; id < stacks.size(); ++id) {
    const auto frames = stacks.own_frames(id);
    if (stacks.stacks()[id].shared == 0 && !frames.empty()) root = frames.front();
    for (const FrameId frame : frames) visit(root, frame);
  }
}

// By frame: whether only processes that are interpreters or VMs ran it.
std::vector<uint8_t> find_hosted(const Names& names, const StackTable& stacks) {
  std::vector<uint8_t> shows_host;
  size_t processes = 0;
  for (const Frame& frame : names.frames) {
    shows_host.push_back(runtime_of(frame.kind).is_hosted || frame.kind == FrameKind::Interpreter);
    processes += frame.kind == FrameKind::Process ? 1 : 0;
  }
  const bool has_host = std::ranges::count(shows_host, 1) > 0;
  std::vector<uint8_t> is_hosted(names.frames.size(), has_host);
  if (!has_host || processes < 2) return is_hosted;
  std::vector<uint8_t> is_host(names.frames.size());
  visit_by_root(stacks, [&](FrameId root, FrameId frame) { is_host[root] |= shows_host[frame]; });
  visit_by_root(stacks, [&](FrameId root, FrameId frame) { is_hosted[frame] &= is_host[root]; });
  return is_hosted;
}

}  // namespace

std::vector<FunctionId> FunctionIndex::add(const Names& names, const StackTable& stacks,
                                           const Labels& labels, bool needs_paths) {
  const std::string service = label_value(labels, service_label);
  formats::spelling::Surroundings around{own_packages(labels), !service.empty(), false,
                                         needs_paths};
  const std::vector<uint8_t> is_hosted = find_hosted(names, stacks);
  std::vector<FunctionId> functions;
  functions.reserve(names.frames.size());
  tsl::robin_map<Frame, FunctionId, BytesHash> seen;
  for (FrameId id = 0; id < names.frames.size(); ++id) {
    Frame anywhere = names.frames[id];
    anywhere.line = 0;
    anywhere.column = is_hosted[id];
    anywhere.is_inlined = false;
    const auto [found, is_new] = seen.try_emplace(anywhere);
    around.is_hosted = is_hosted[id] != 0;
    if (is_new) found.value() = find_or_add(names.text(id), around, service);
    functions.push_back(found->second);
  }
  return functions;
}

FunctionId FunctionIndex::find_or_add(const FrameText& frame,
                                      const formats::spelling::Surroundings& around,
                                      const std::string& service) {
  namespace spelling = formats::spelling;
  key_.assign(frame.name);
  // Only code with no name is told apart by its build.
  for (const std::string_view part : {std::string_view(service), frame.file, frame.binary,
                                      frame.is_unnamed ? frame.build_id : ""})
    (key_ += '\0') += part;
  const std::array<uint32_t, 2> numbers = {
      frame.start_line, static_cast<uint32_t>(frame.kind) * 2 + (around.is_hosted ? 1 : 0)};
  key_.append(reinterpret_cast<const char*>(numbers.data()), sizeof numbers);
  const auto [found, is_new] = known_.try_emplace(key_, functions_.size());
  if (!is_new) return found->second;

  Origin origin = spelling::origin_of(frame, around);
  std::string home = repair_utf8(spelling::home_of(frame, origin));
  if (own_ && origin >= Origin::Standard) {
    const bool is_own = own_.matches(frame.name) ||
                        (!frame.file.empty() && own_.matches(frame.file)) ||
                        (!frame.binary.empty() && own_.matches(frame.binary));
    origin = is_own ? Origin::Own : std::min(origin, Origin::Library);
  }
  nearest_ = std::max(nearest_, origin);
  has_interpreter_ |= origin == Origin::Interpreter;
  const bool has_binary = origin == Origin::Own && !frame.binary.empty();
  functions_.push_back({repair_utf8(frame.name), std::move(home),
                        has_binary ? repair_utf8(spelling::without_release(frame.binary)) : "",
                        std::string(frame.build_id), repair_utf8(frame.file), frame.start_line,
                        frame.kind, frame.is_unnamed, spelling::is_hosted(frame), origin, service});
  return found->second;
}

}  // namespace wick::query
