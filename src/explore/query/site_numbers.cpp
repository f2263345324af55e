#include "query/site_numbers.hpp"

namespace wick::query {

SiteId SiteNumbers::number(const Known& site) {
  const Key& key = site.key;
  if (key.name >= functions_.size()) functions_.resize(key.name + 1, no_site);
  SiteId& id = key.file == 0 && key.line == 0 ? functions_[key.name]
                                              : lines_.try_emplace(key, no_site).first.value();
  if (id == no_site) {
    id = sites_.size();
    sites_.push_back(site);
  }
  if (sites_[id].kind != site.kind) sites_[id].kind = prevailing_kind(sites_[id].kind, site.kind);
  return id;
}

SiteId SiteNumbers::number(const Site& site) {
  return number(Known{{strings_.string(site.name), strings_.string(site.file), site.line},
                      site.kind,
                      site.is_unnamed});
}

FrameText SiteNumbers::text(SiteId id) const {
  const auto& [key, kind, is_unnamed] = sites_[id];
  const std::vector<std::string>& strings = strings_.profile().strings;
  return {.name = strings[key.name],
          .file = strings[key.file],
          .line = key.line,
          .kind = kind,
          .is_unnamed = is_unnamed};
}

StringId SiteNumbers::alias(FunctionId function) {
  if (function >= aliases_.size()) aliases_.resize(function + 1);
  if (aliases_[function] == 0) aliases_[function] = strings_.string(alias_of(function));
  return aliases_[function];
}

FrameSites::FrameSites(const Names& names, std::span<const FunctionId> functions,
                       SiteNumbers& numbers)
    : names_(names), functions_(functions), numbers_(numbers), importer_(names, numbers.strings_) {
  for (std::vector<SiteId>& sites : sites_) sites.resize(functions.size(), no_site);
}

SiteId FrameSites::look_up(FrameId id, Detail detail) {
  const Frame frame =
      id < names_.frames.size() ? names_.frames[id] : Frame{.kind = FrameKind::Marker};
  SiteNumbers::Known site{{numbers_.alias(functions_[id])}, frame.kind, frame.is_unnamed};
  if (detail == Detail::Lines) site.key = {site.key.name, importer_.string(frame.file), frame.line};
  return sites_[static_cast<size_t>(detail)][id] = numbers_.number(site);
}

std::span<const SiteId> FrameSites::all(Detail detail) {
  for (FrameId frame = 0; frame < functions_.size(); ++frame) of(frame, detail);
  return sites_[static_cast<size_t>(detail)];
}

}  // namespace wick::query
