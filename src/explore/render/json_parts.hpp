// What the answers in JSON have in common. For this module only.
#pragma once

#include <nlohmann/json.hpp>

#include "query/report.hpp"

namespace wick::render {

using Json = nlohmann::ordered_json;

std::string json_line(const Json& value);
double to_four_places(double value);
Json place_json(const query::Site& site, Json json = Json::object());
Json site_json(const query::Site& site, bool with_origin);
// A whole number wherever it is one.
Json value_json(int64_t value, const query::Metadata& metadata);
// A small one keeps three significant digits.
Json rounded_or_null(std::optional<double> value);
Json load_seconds_json(const query::Metadata& metadata, Duration time);
// Adds "cores" and "load" for a value that was collected over `length`.
Json with_load(Json json, const query::Metadata& metadata, int64_t value, Duration length);
Json text_or_null(const std::string& text);
int64_t whole_seconds(Duration duration);
std::string data_line(Json data);
Json metadata_json(const query::Metadata& metadata);

}  // namespace wick::render
