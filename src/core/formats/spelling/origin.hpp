// Which package a frame is in, as far as its kind, name and source file tell. Any thread.
#pragma once

#include <string>

#include "profile/frame.hpp"

namespace wick::formats::spelling {

// Code that an interpreter or VM runs, also of a runtime that Wick does not read itself.
bool is_hosted(const FrameText& frame);

// It has no name, and does not even say which file it is in.
bool is_stand_in(const FrameText& frame);

// "django/db/utils.py" for a file that a package manager put in place, and otherwise empty.
std::string_view installed_path(std::string_view path);

// Empty where there is none. For C, the release or else the directory that the source file is in.
std::string package_of(const FrameText& frame);

bool is_in_package(const FrameText& frame, std::string_view package);

// "Cart.total" for "Cart.total (cart.py)". Any other name stays whole.
std::string_view name_without_script(const FrameText& frame);

// What Pyroscope calls the callees that it has merged into one leaf.
bool may_be_pruned_rest(const FrameText& frame);

}  // namespace wick::formats::spelling
