#include "pyroscope/querier.hpp"

#include <algorithm>

#include "formats/pprof.hpp"
#include "pyroscope/selector.hpp"
#include "pyroscope/wire_labels.hpp"

namespace wick::pyroscope {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_listed_pairs = 200'000;

// Sized for stacks of 150 frames that rarely repeat, as a web framework's. A reply may run to
// twice its planned size before it is asked for again in parts.
constexpr double samples_in_a_profile = 40'000;
constexpr size_t profile_reply_bytes = 8 << 20;
constexpr double samples_in_a_tree = 4'000'000;
constexpr size_t tree_reply_bytes = 32 << 20;
constexpr int tree_format = 2;
constexpr size_t max_services_apart = 64;

// A tenant may have a longer limit than the server shows. This is most of Wick's default backlog,
// and still one request for points.
constexpr Duration least_unindexed = 22h;

template <typename Request>
auto encoder_of(Request request) {
  return [request = std::move(request)](const Scope& scope) mutable {
    request.set_selector(scope.selector);
    request.set_start(scope.span.from - (scope.starts_early ? 1 : 0));
    request.set_end(scope.span.to - 1);
    return request.SerializeAsString();
  };
}

Result<> ask_in_slices(QueryClient& client, Method method, Slicer& slicer,
                       std::vector<Scope> scopes) {
  method.cut = std::bind_front(&Slicer::cut, &slicer);
  method.shrink = std::bind_front(&Slicer::shrink, &slicer);
  method.parallel = slicer.parallel(scopes);
  method.max_reply_bytes = 2 * slicer.reply_bytes();
  // Packing tens of megabytes would take the server longer than sending them.
  method.accepts_gzip = false;
  return client.ask(method, std::move(scopes));
}

}  // namespace

const Configuration& Querier::configuration() {
  if (!configuration_) {
    configuration_ = parse_configuration(client_.get(configuration_path).value_or(""));
  }
  return *configuration_;
}

// v2 storage finds a selector that names no service through an index, which lacks each push until
// it has been compacted. A push that is still waiting for that is no older than the server takes.
int64_t Querier::indexed_until(Span span) {
  if (!configuration().index_lags) return span.to;
  if (!configuration().oldest_push) return span.from;
  const WallTime until =
      wall_now() - std::max<Duration>(least_unindexed, *configuration().oldest_push + 1h);
  // In whole hours, which most steps divide.
  const auto recent =
      std::chrono::round<std::chrono::hours>(span.to * 1ms - until.time_since_epoch());
  return std::clamp(span.to - recent / 1ms, span.from, span.to);
}

Result<std::vector<Scope>> Querier::scopes(std::string_view type_id, const Labels& labels,
                                           Span span, bool apart) {
  if (const auto named = labels.find("service_name"); named != labels.end()) {
    return std::vector<Scope>{{selector_text(labels), span, named->second}};
  }
  const auto names_in = [&](Span part) -> Result<std::set<std::string>> {
    std::set<std::string> names;
    for (Labels pair : *TRY(services(part))) {
      if (type_id.empty() || pair[std::string(type_id_label)] == type_id)
        names.insert(pair["service_name"]);
    }
    return names;
  };
  apart = apart && TRY(names_in(span)).size() <= max_services_apart;
  const Span recent{apart ? span.from : indexed_until(span), span.to};
  std::vector<Scope> found = {{selector_text(labels), {span.from, recent.from}}};
  const std::set<std::string> names = TRY(names_in(recent));
  Labels narrowed = labels;
  for (const std::string& name : names) {
    narrowed["service_name"] = name;
    found.push_back({selector_text(narrowed), recent, name});
  }
  return found;
}

Result<> Querier::profiles(std::string_view type_id, std::vector<Scope> scopes,
                           const Volume& volume, int64_t max_nodes,
                           const std::function<Result<>(const Scope&, Profile)>& visit) {
  querier::MergeRequest request;
  request.set_type(std::string(type_id));
  request.set_max_nodes(max_nodes);
  Slicer slicer(volume, samples_in_a_profile, profile_reply_bytes);
  const auto read = [&](const Scope& scope, std::string body) -> Result<Method::Read> {
    slicer.note_reply(scope, body.size());
    if (body.empty()) return Method::Read::Whole;
    auto profile = formats::read_pprof(std::exchange(body, {}));
    if (!profile) return client_.unreadable();
    if (!profile->samples.empty()) TRY(visit(scope, std::move(*profile)));
    return Method::Read::Whole;
  };
  return ask_in_slices(client_, {"SelectMergeProfile", encoder_of(request), read}, slicer,
                       std::move(scopes));
}

Result<> Querier::call_trees(std::string_view type_id, std::vector<Scope> scopes,
                             const Volume& volume,
                             const std::function<Result<>(const Scope&, CallTree)>& visit) {
  querier::TreeRequest request;
  request.set_type(std::string(type_id));
  request.set_max_nodes(limits::graph_nodes);
  request.set_format(tree_format);
  Slicer slicer(volume, samples_in_a_tree, tree_reply_bytes);
  const auto read = [&](const Scope& scope, std::string body) -> Result<Method::Read> {
    querier::TreeReply reply;
    if (!reply.ParseFromString(std::exchange(body, {}))) return client_.unreadable();
    // Before 1.7 the server passes over the format.
    if (reply.tree().empty() && !reply.flame_graph().empty()) {
      return fail(ErrorKind::Rejected, "the server gives no trees");
    }
    slicer.note_reply(scope, reply.tree().size());
    if (reply.tree().empty()) return Method::Read::Whole;
    auto tree = read_call_tree(std::exchange(*reply.mutable_tree(), {}));
    if (!tree) return client_.unreadable();
    // In a smaller tree, "other" is a function. The server may count a function's lines apart.
    if (tree->has_other && tree->nodes.size() > limits::graph_nodes / 16)
      return Method::Read::Partial;
    TRY(visit(scope, std::move(*tree)));
    return Method::Read::Whole;
  };
  return ask_in_slices(client_, {"SelectMergeStacktraces", encoder_of(request), read}, slicer,
                       std::move(scopes));
}

Result<> Querier::span_trees(std::string_view type_id, std::vector<Scope> scopes,
                             const std::string& span_id,
                             const std::function<Result<>(const Scope&, CallTree)>& visit) {
  querier::SpansRequest request;
  request.set_type(std::string(type_id));
  request.add_spans(span_id);
  request.set_max_nodes(limits::graph_nodes);
  request.set_format(tree_format);
  const auto read = [&](const Scope& scope, const std::string& body) -> Result<Method::Read> {
    querier::TreeReply reply;
    if (!reply.ParseFromString(body)) return client_.unreadable();
    if (reply.tree().empty() && !reply.flame_graph().empty())
      return fail(ErrorKind::Invalid, "Wick reads a span from Pyroscope 1.7 or later");
    if (reply.tree().empty()) return Method::Read::Whole;
    auto tree = read_call_tree(reply.tree());
    if (!tree) return client_.unreadable();
    TRY(visit(scope, std::move(*tree)));
    return Method::Read::Whole;
  };
  return client_.ask({spans_method, encoder_of(request), read}, std::move(scopes));
}

Result<> Querier::label_sets(std::vector<Scope> scopes, const std::vector<std::string>& names,
                             const VisitLabels& visit) {
  querier::LabelSetsRequest request;
  for (const std::string& name : names) request.add_names(name);
  const auto read = [&](const Scope&, const std::string& body) -> Result<Method::Read> {
    querier::LabelSetsReply reply;
    if (!reply.ParseFromString(body)) return client_.unreadable();
    for (const auto& set : reply.sets()) TRY(visit(labels_of(set.labels())));
    return Method::Read::Whole;
  };
  return client_.ask({"Series", encoder_of(request), read}, std::move(scopes));
}

// With no selector at all and just these names, v2 storage answers from what it has been sent, and
// not from its index.
Result<const std::set<Labels>*> Querier::services(Span span) {
  if (const auto known = services_.find(span); known != services_.end()) return &known->second;
  std::set<Labels> pairs;
  TRY(label_sets(
      {{"", span}}, {"service_name", std::string(type_id_label)}, [&](Labels pair) -> Result<> {
        pairs.insert(std::move(pair));
        if (pairs.size() <= max_listed_pairs) return {};
        return fail(ErrorKind::Invalid, "the range has over {} services and types; name a service",
                    max_listed_pairs);
      }));
  return &(services_[span] = std::move(pairs));
}

}  // namespace wick::pyroscope
