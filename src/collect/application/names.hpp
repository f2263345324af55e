// Which parts of a file's or folder's name tell one application from another. Any thread.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace wick::application {

// `list` has a space between its words.
bool is_among(std::string_view word, std::string_view list);

// What precedes the last slash.
std::string_view folder_of(std::string_view path);

// "cart" for "cart-1.2.3-SNAPSHOT", "cart_v2", "cart-20260114" and "cart-9f3c2ab". A lone small
// number stays, since "shard-1" and "gcc-12" are names.
std::string_view without_release(std::string_view name);

// Whether many applications call their script, module, jar or package so: "main", "app".
bool is_generic(std::string_view name);

// The last folder of `path` that is named after an application, and not after its place on a host,
// a step of its build or one release. Empty if there is none.
std::string telling_folder(std::string_view path);

// Whether the file is called as an interpreter is, whose runtime may be in a library not yet
// loaded.
bool is_launcher(std::string_view path);

// The label `own_code`. Whatever is no package's name is left out, and so is all but the first 8.
std::string own_code_value(const std::set<std::string>& names);

}  // namespace wick::application
