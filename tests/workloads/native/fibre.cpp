// Works in a fibre of Boost.Context.
#include <boost/context/fiber.hpp>

#include "work.h"

NOINLINE void spin() {
  burn(1000000);
}

int main() {
  boost::context::fiber task([](boost::context::fiber&& caller) -> boost::context::fiber {
    for (;;) {
      spin();
      caller = std::move(caller).resume();
    }
  });
  for (;;) task = std::move(task).resume();
}
