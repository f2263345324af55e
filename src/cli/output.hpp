// What commands write to standard output, and how they report a failure. One thread.
#pragma once

#include <string_view>

#include "base/result.hpp"
#include "query/report.hpp"

namespace wick::cli {

// Unbuffered. A reader that has gone away, as `head` does, is not an error; a full disk is.
[[nodiscard]] Result<> print(std::string_view text);

// As JSON on standard output, or else as a line on standard error. Returns the exit status.
int report_error(const Error& error, bool json);

}  // namespace wick::cli
