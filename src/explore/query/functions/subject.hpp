// One profile, whole or condensed, on its way into an answer. One thread.
#pragma once

#include "query/tables.hpp"

namespace wick::query {

class Subject {
 public:
  // The arguments outlive it.
  Subject(const Profile& profile, const ReportOptions& options,
          const std::optional<Digest>& digest);

  const FunctionIndex& functions() const {
    return digest_ != nullptr ? digest_->functions : index_;
  }

  // As find_same gives them.
  std::vector<FunctionId> same_functions() const;

  const StackSample& sample();

  // From now on functions have these names, by id, or names that only tell them apart.
  void rename(std::vector<std::string> names);
  void name_apart();

  // Its samples are not folded.
  Profile with_frames(Frames frames) const;

  // `shown` has the frames that the options ask for. Rows are in no order.
  Tables tables(const Profile& shown) const;

  // Of a profile that was not condensed.
  bool is_own(FrameId frame) const { return roles_[frame].is_own; }

  // Tells a site whose code it is.
  void describe(Site& site) const;

  std::vector<std::string> warnings() const;

 private:
  Profile with_stacks(const StackTable& stacks) const;
  std::vector<TopRow> renamed(std::vector<TopRow> rows) const;

  const Profile& profile_;
  const ReportOptions& options_;
  const Digest* digest_;
  FunctionIndex index_;
  StackTable stacks_;
  std::optional<StackSample> sample_;
  std::vector<FunctionId> function_of_;  // these two by frame
  std::vector<Role> roles_;
  std::vector<std::string> names_;
  tsl::robin_map<std::string_view, Origin> origins_;
};

// For a file that holds every stack.
Profile with_chosen_frames(const Profile& profile, const ReportOptions& options);

}  // namespace wick::query
