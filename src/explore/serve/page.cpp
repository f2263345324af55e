#include "serve/page.hpp"

// From web/CMakeLists.txt. Each ends in a zero byte.
extern "C" const char wick_page_html[];
extern "C" const char wick_page_policy[];

namespace wick::serve {

std::string_view page_html() {
  return wick_page_html;
}

std::string_view page_policy() {
  return wick_page_policy;
}

std::string page_with_answer(std::string_view json) {
  std::string page(page_html());
  page += R"(<script type="application/json" id="answer">)";
  // Only "<" can end the element, and JSON has it only in strings.
  for (const char each : json) page += each == '<' ? "\\u003c" : std::string_view(&each, 1);
  return page += "</script>\n";
}

}  // namespace wick::serve
