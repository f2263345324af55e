// The settings that say what a query asks for. Each is a flag, and a parameter of the API.
#pragma once

#include <string>

#include "cli/settings.hpp"
#include "query/diff.hpp"

namespace wick::cli {

class RequestFlags {
 public:
  // Each command or route declares the groups that it honours.
  void declare_service_and_time(Settings& settings);
  void declare_selection(Settings& settings);  // those, the labels and the type
  void declare_stacks(Settings& settings);     // filters, --peak, --step and the table
  void declare_filters(Settings& settings);
  void declare_own_code(Settings& settings);
  void declare_single_samples(Settings& settings);  // --exact, --trace and --span
  void declare_table(Settings& settings);
  void declare_graph(Settings& settings);
  void declare_step(Settings& settings);
  void declare_grouping(Settings& settings);
  void declare_sides(Settings& settings);

  [[nodiscard]] Result<query::Request> request(const Settings& settings,
                                               const query::ProfileSource& source) const;
  // `usual` applies if no frames were chosen.
  query::ReportOptions report_options(query::Frames usual = query::Frames::All) const;

  std::string group_by;  // empty if none was given
  std::string timeline_key() const {
    return group_by.empty() ? std::string(query::host_label) : group_by;
  }
  query::SidesRequest sides;
  query::Measure by = query::Measure::Usual;

 private:
  Result<> add_time(query::Request& request, const Settings& settings) const;

  query::Request request_;
  query::ReportOptions options_;
  Duration length_ = query::default_range_length;
  Duration window_{};
  Duration step_{};
  std::string from_;
  std::string to_;
  std::string project_;
  std::string type_;
  Labels ids_;
  std::optional<query::Frames> frames_;
  bool lines_ = false;
};

// "5%" or "5", from `least` to `most`.
Setting& declare_percent(Settings& settings, std::string name, double& target, double least,
                         double most, std::string help);

}  // namespace wick::cli
