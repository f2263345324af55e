// What tells two functions of one name apart, and what may change in a function that stays the
// same. Any thread.
#pragma once

#include <string>

#include "formats/spelling/ownership.hpp"

namespace wick::formats::spelling {

// The path of a function's source, less what changes from one release or host to the next. Empty
// where it is not known, or where the name says it already.
std::string home_of(const FrameText& frame, Origin origin);

// "billing" for "/opt/billing-1.2.3", and "libz.so" for "libz.so.1".
std::string without_release(std::string_view path);

// Its name is shared with others in its file, as a lambda's is.
bool is_anonymous(const FrameText& frame);

// Its file has a name that many packages use, so its folder says more.
bool is_in_package_file(const FrameText& frame);

// The name without the numbers that a compiler or framework made up. For code that has no name,
// the file that holds it.
std::string stem_of(const FrameText& frame);

// The name without its file, package or class.
std::string_view bare_name(const FrameText& frame);

// "index (blog/views.py)" for the frame "index (views.py)" and the place "blog/views.py".
std::string name_at(const FrameText& frame, std::string_view place);

}  // namespace wick::formats::spelling
