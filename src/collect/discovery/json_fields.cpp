#include "discovery/json_fields.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

namespace wick::discovery {
namespace {

class JsonPicker final : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit JsonPicker(std::span<const std::string_view> wanted) : wanted_(wanted) {}

  JsonFields take() { return std::move(found_); }

  bool string(string_t& value) override {
    const auto wanted = std::ranges::find(wanted_, path_);
    if (wanted != wanted_.end()) found_.try_emplace(*wanted, value);
    for (const std::string_view path : wanted_) {
      if (!path.ends_with('=') || path.substr(0, path.rfind('|')) != path_) continue;
      const std::string_view start = path.substr(path_.size() + 1);
      if (value.starts_with(start)) found_.try_emplace(path, value.substr(start.size()));
    }
    return true;
  }
  bool key(string_t& name) override {
    path_.resize(starts_.back());
    if (!path_.empty()) path_ += '|';
    path_ += name;
    return true;
  }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr size_t max_depth = 64;

  bool enter() {
    starts_.push_back(path_.size());
    return starts_.size() <= max_depth;
  }
  bool leave() {
    path_.resize(starts_.back());
    starts_.pop_back();
    return true;
  }

  std::span<const std::string_view> wanted_;
  std::string path_;
  std::vector<size_t> starts_;
  JsonFields found_;
};

}  // namespace

JsonFields pick_json(std::string_view text, std::initializer_list<std::string_view> paths) {
  JsonPicker picker(paths);
  const bool whole = nlohmann::json::sax_parse(text.begin(), text.end(), &picker,
                                               nlohmann::json::input_format_t::json, false);
  return whole ? picker.take() : JsonFields();
}

}  // namespace wick::discovery
