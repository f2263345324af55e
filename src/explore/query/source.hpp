// Where profiles come from. Every source gives the same answer for the same samples.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/abandoned.hpp"
#include "profile/sample_filter.hpp"
#include "query/error_code.hpp"
#include "query/filter.hpp"
#include "query/metadata.hpp"
#include "query/plan.hpp"
#include "query/tables.hpp"
#include "query/time_range.hpp"

namespace wick::query {

inline constexpr std::string_view service_label = "service_name";
inline constexpr std::string_view project_label = "project";
inline constexpr std::string_view version_label = "version";
inline constexpr std::string_view host_label = "instance";

// How a request names a label's absence. An empty value would more likely be an unset variable.
inline constexpr std::string_view absent_value = R"("")";

// What a source adds up. The last two are for levels, and are empty for another producer's.
enum class Reading {
  Values,
  Weighted,  // each value times the weight of its snapshot
  Weights,   // the weight of each snapshot; only for sums
};

// All that a caller will do with the stacks.
struct View {
  ReportOptions options;
  StackFilter filter;
};

struct Selector {
  std::string service;           // empty: every service
  std::optional<TypeName> type;  // none: cpu, or a file's default
  Labels labels;                 // an empty value matches a label that is absent
  TimeRange range;
  std::vector<TimeRange> parts;  // if any, only these parts of the range
  std::optional<Plan> plan;
  bool confined = false;  // to its project: an error may not tell of any other
  Reading reading = Reading::Values;
  std::optional<View> view;  // lets a source condense what is too large to hold
  bool is_exact = false;     // it goes by each sample's own time, not its window's

  // Then a table can say which service each function is in.
  bool views_services() const { return view && service.empty(); }
  TypeName type_or_cpu() const { return type.value_or(ProfileType::Cpu); }
  Labels all_labels() const;   // with the service
  bool names_request() const;  // by a trace's or a span's id
  SampleFilter sample_filter() const;
};

// All the samples that a selector matched, as one profile.
struct Selected {
  // Its labels are those that all its samples share. Its time is the selector's range, or a
  // file's own, which may be none.
  Profile profile;
  // A source gives what the profile cannot tell: the sampled range, warnings, and a sample's weight
  // or the unfiltered total where it knows them. fetch() completes it.
  Metadata metadata;
  // Set if it was condensed for the selector's view. The filter has then been applied, and the
  // profile is good only for its total and its graph.
  std::optional<Digest> digest;
};

// Values over time, for each group of samples. At most 20,000 groups and 2 million points.
class Sums {
 public:
  using Points = std::map<int64_t, int64_t>;  // by step from the range's start; none is zero

  using Point = std::pair<int64_t, int64_t>;

  [[nodiscard]] Result<> add(const Labels& group, std::span<const Point> points);
  [[nodiscard]] Result<> add(const Labels& group, int64_t step, int64_t value) {
    const Point point{step, value};
    return add(group, {&point, 1});
  }
  const std::map<Labels, Points>& groups() const { return groups_; }
  int64_t at(const Labels& group, int64_t step) const;  // 0 where there is no point
  std::map<Labels, int64_t> totals() const;
  int64_t total() const { return total_; }

  ValueType measured;
  Duration window{};  // the longest of them, if the source keeps that
  std::vector<std::string> warnings;

 private:
  std::map<Labels, Points> groups_;
  size_t points_ = 0;
  int64_t total_ = 0;
};

// What there is to choose from. At most 10,000 values, 256 types, and 256 labels with no value.
struct Catalog {
  void add(const Labels& labels, const TypeName& type);
  // Of samples' labels, whose values are not listed.
  void add_keys(const std::set<std::string>& keys);

  std::map<std::string, std::set<std::string>> values;  // by label
  std::set<TypeName> types;
  size_t value_count = 0;
  bool truncated = false;
};

// One thread, except for_query(). No function gives an empty answer: that is a NoData
// error, which says why. A source only adds; levels.hpp averages the types that need it.
class ProfileSource {
 public:
  virtual ~ProfileSource() = default;

  // "history", "file" or "pyroscope".
  virtual std::string_view kind() const = 0;
  bool is_file() const { return kind() == "file"; }

  // Whether two threads may use it at once, and would be done sooner.
  virtual bool is_concurrent() const { return false; }

  [[nodiscard]] virtual Result<Selected> select(const Selector& selector) const = 0;

  // The exception: it is empty where nothing matches. `step` is whole seconds, and at most a day.
  [[nodiscard]] virtual Result<Sums> sums(const Selector& selector, Duration step,
                                          const std::vector<std::string>& group_by) const = 0;

  // Then sums go by the filter of the selector's view too, and the next function works.
  virtual bool has_samples_at_hand() const { return false; }

  // Each window's own profile, with its timings. It too may visit nothing.
  using VisitWindow = std::function<Result<>(Profile)>;
  [[nodiscard]] virtual Result<> windows(const Selector& selector, const VisitWindow& visit) const;

  // The parts of the range in which its agent is known to have collected nothing.
  [[nodiscard]] virtual Result<std::vector<TimeRange>> outages(const TimeRange& /*range*/) const {
    return std::vector<TimeRange>();
  }

  // For all samples of the same processes, by whole windows. When those ran does not depend on what
  // they were working on.
  virtual Selector widened(Selector selector) const;

  // Of every type, whatever the selector's.
  [[nodiscard]] virtual Result<Catalog> catalog(const Selector& selector) const = 0;

  // For a catalog's types, and for the keys of the labels that the selector's type has. Either may
  // have more than match, which is quicker to ask of a server.
  [[nodiscard]] virtual Result<std::set<TypeName>> types(const Selector& selector) const;
  [[nodiscard]] virtual Result<std::set<std::string>> label_keys(const Selector& selector) const;

  // As sums by host, but good only for which steps have samples. Among very many services it may
  // miss the newest.
  [[nodiscard]] virtual Result<Sums> activity(const Selector& selector, Duration step) const;

  // Why the selector matches nothing.
  virtual Failure explain_absence(const Selector& selector) const = 0;

  // Another of the same profiles, for one query. It fails soon after that is abandoned.
  virtual std::unique_ptr<ProfileSource> for_query(Abandoned is_abandoned) const = 0;
};

// `reason` is the stable word for the case that `message` explains.
Failure no_data(std::string_view reason, std::string message, Details details = {});

// "KEY=VALUE, KEY=VALUE", for messages.
std::string describe(const Labels& labels);

// Letters, digits, '_' and '.', and no digit first.
bool is_label_key(std::string_view key);

// Empty where there is no such label.
std::string label_value(const Labels& labels, std::string_view key);

Labels only_labels(const Labels& labels, const std::vector<std::string>& keys);

// The CPU time of all that its caller may read, in the same range.
Selector every_service(const Selector& selector);

// The labels that tell one instance from another.
std::vector<std::string> instance_labels();

// The median number of steps between neighbouring points, or 0 if there is none.
int64_t usual_gap(const Sums::Points& points);
int64_t usual_gap(const std::map<Labels, Sums::Points>& groups);
inline int64_t usual_gap(const Sums& sums) {
  return usual_gap(sums.groups());
}

}  // namespace wick::query
