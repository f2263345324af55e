#include "runtime/runtime.hpp"

#include "runtime/hotspot/hotspot.hpp"
#include "runtime/python/python.hpp"
#include "runtime/v8/image.hpp"

namespace wick::runtime {

using Recogniser = std::shared_ptr<Image> (*)(const elf::ElfFile&);

std::shared_ptr<Image> recognise(const elf::ElfFile& file) {
  const std::initializer_list<Recogniser> recognisers = {python::recognise, v8::recognise,
                                                         hotspot::recognise};
  for (const Recogniser recogniser : recognisers) {
    if (auto image = recogniser(file)) return image;
  }
  return nullptr;
}

}  // namespace wick::runtime
