// The web explorer: one document with its script and styles, built from web/. Any thread.
#pragma once

#include <string>
#include <string_view>

namespace wick::serve {

std::string_view page_html();
std::string_view page_policy();  // its Content-Security-Policy

// The page with the JSON of one profile or comparison inside it, which then needs no server.
std::string page_with_answer(std::string_view json);

}  // namespace wick::serve
