// A demo service in C++: searches and ranks a product catalogue for argv[1] seconds.
// Built with -DRELEASE=2, one of its functions is slower.

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#ifndef RELEASE
#define RELEASE 1
#endif

namespace shop {

struct Product {
  std::string title;
  unsigned price = 0;
};

class Catalog {
 public:
  Catalog() {
    for (unsigned id = 0; id < 50'000; ++id) {
      products_.push_back({"product number " + std::to_string(id * 7919), id * 2654435761U % 9999});
    }
  }

  [[gnu::noinline]] std::vector<Product> search(const std::string& term) const {
    std::vector<Product> found;
    std::copy_if(products_.begin(), products_.end(), std::back_inserter(found),
                 [&](const Product& each) { return each.title.find(term) != std::string::npos; });
    return found;
  }

 private:
  std::vector<Product> products_;
};

[[gnu::noinline]] void rank(std::vector<Product>& products) {
  std::sort(products.begin(), products.end(),
            [](const Product& a, const Product& b) { return a.price < b.price; });
}

[[gnu::noinline]] size_t count_prices(const std::vector<Product>& ranked) {
  // The second release forgets that equal prices are neighbours.
  constexpr size_t look_back = RELEASE == 1 ? 1 : 1000;
  size_t count = 0;
  for (size_t at = 0; at < ranked.size(); ++at) {
    bool seen = false;
    for (size_t before = at - std::min(at, look_back); before < at; ++before) {
      seen |= ranked[before].price == ranked[at].price;
    }
    count += seen ? 0 : 1;
  }
  return count;
}

[[gnu::noinline]] size_t handle_request(const Catalog& catalog, unsigned number) {
  auto products = catalog.search(std::to_string(number % 10));
  rank(products);
  return count_prices(products);
}

}  // namespace shop

int main(int argc, char** argv) {
  using namespace std::chrono;
  const auto end = steady_clock::now() + seconds(argc > 1 ? std::atoi(argv[1]) : 10);
  const shop::Catalog catalog;
  size_t served = 0;
  for (unsigned number = 0; steady_clock::now() < end; ++number) {
    served += shop::handle_request(catalog, number);
    std::this_thread::sleep_for(3ms);
  }
  return served > 0 ? 0 : 1;
}
