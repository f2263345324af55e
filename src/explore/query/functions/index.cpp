#include "query/functions/index.hpp"

#include <algorithm>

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
  const StringId service_id = strings_.string(service);
  Importer importer(names, strings_);
  // Most frames are other lines of the last function of their name.
  std::vector<FrameId> last_named(names.strings.size(), UINT32_MAX);
  const auto anywhere = [&](FrameId id) {
    Frame frame = names.frames[id];
    frame.line = 0;
    frame.column = is_hosted[id];
    frame.is_inlined = false;
    // Only code with no name is told apart by its build.
    if (!frame.is_unnamed) frame.build_id = 0;
    return frame;
  };
  for (FrameId id = 0; id < names.frames.size(); ++id) {
    const Frame frame = anywhere(id);
    const FrameId last = std::exchange(last_named[frame.name], id);
    if (last != UINT32_MAX && anywhere(last) == frame) {
      functions.push_back(functions[last]);
      continue;
    }
    const Key key{frame.with_texts([&](StringId text) { return importer.string(text); }),
                  service_id};
    const auto [found, is_new] = known_.try_emplace(key, functions_.size());
    around.is_hosted = is_hosted[id] != 0;
    if (is_new) add(names.text(id), around, service);
    functions.push_back(found->second);
  }
  return functions;
}

void FunctionIndex::add(const FrameText& frame, const formats::spelling::Surroundings& around,
                        const std::string& service) {
  namespace spelling = formats::spelling;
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
  origins_.push_back(origin);
  roles_.push_back({frame.kind == FrameKind::Process, origin == Origin::Interpreter,
                    functions_.back().is_hosted});
}

}  // namespace wick::query
