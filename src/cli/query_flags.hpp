// The settings that say which samples a query reads, and from where.
#pragma once

#include <memory>
#include <string>

#include "cli/command.hpp"
#include "query/source.hpp"

namespace wick::cli {

class QueryFlags {
 public:
  void declare(Settings& settings);

  // The file if one is given, else the server if one is set, else local history.
  [[nodiscard]] Result<std::unique_ptr<query::ProfileSource>> source() const;
  [[nodiscard]] Result<query::Selector> selector(const Settings& settings) const;

  const std::string& file() const { return file_; }

 private:
  query::RangeRequest range_request(const Settings& settings) const;

  std::string service_;
  std::string file_;
  std::string server_;
  std::string state_dir_{default_state_dir};
  Duration length_ = query::default_range_length;
  std::string from_;
  std::string to_;
  std::string project_;
  std::string type_;
  Labels labels_;
};

}  // namespace wick::cli
