// One part of a very large program, which is this linked many times. Built with -DPROGRAM, it is
// the main function that runs each part in turn.
#include <regex>
#include <string>
#include <vector>

using Part = long (*)();
std::vector<Part>& parts();

#ifdef PROGRAM
std::vector<Part>& parts() {
  static std::vector<Part> all;
  return all;
}

int main() {
  for (long found = 0; found >= 0;) {
    for (const Part part : parts()) found += part();
  }
}
#else
namespace {

long search() {
  const std::regex order("([a-z]+)-([0-9]+)@(shop|store)\\.(com|org)");
  long found = 0;
  for (int i = 0; i < 100; ++i) {
    found += std::regex_search("order item-" + std::to_string(i) + "@shop.org", order) ? 1 : 0;
  }
  return found;
}

const bool registered = (parts().push_back(search), true);

}  // namespace
#endif
