#include <algorithm>
#include <cctype>
#include <sstream>

#include "shop.hpp"

namespace shop {

static std::vector<std::string> split_words(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

static Lines find_matches(const Store& store, const std::vector<std::string>& words) {
  Lines matches;
  for (const Product& product : store.products) {
    std::string name = product.name;
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    int score = 0;
    for (const std::string& word : words) {
      if (const size_t at = name.find(word); at != name.npos) score += 100 - static_cast<int>(at);
    }
    if (score > 0) matches.push_back({product, score});
  }
  return matches;
}

static Lines rank(Lines matches) {
  std::ranges::stable_sort(matches, std::greater{}, &Line::count);
  matches.resize(std::min<size_t>(matches.size(), 50));
  return matches;
}

std::string serve_search(const Store& store, const std::string& query) {
  return write_json(rank(find_matches(store, split_words(query))));
}

}  // namespace shop
