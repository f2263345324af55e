// What a JVM's own objects say of its threads: their names, and where OpenTelemetry keeps their
// current spans. A JVM without it costs one pass over its classes, and then one over its new enums.
#pragma once

#include "runtime/hotspot/classes.hpp"
#include "runtime/runtime.hpp"

namespace wick::runtime::hotspot {

class JavaThreads {
 public:
  // Borrows both.
  JavaThreads(const Memory& memory, const Vm& vm)
      : memory_(memory), vm_(vm), classes_(memory, vm), heap_(vm.objects.layout) {}

  std::string name(const wick_thread& thread);
  SpanSearch find_spans(const wick_thread& thread);

 private:
  uint64_t class_of(uint64_t object) const;
  bool meet_first_thread();
  void find_storage();
  void note_new_classes();
  uint64_t known_class(std::string_view name) const;
  uint64_t span_class() const;
  SpanSearch describe_sdk(uint64_t span) const;

  const Memory& memory_;
  const Vm& vm_;
  Classes classes_;
  wick_hotspot_objects heap_;
  uint16_t name_field_ = 0;
  uint16_t locals_field_ = 0;
  uint64_t object_class_ = 0;
  uint64_t enum_class_ = 0;
  uint64_t newest_enum_ = 0;  // these two: of those that have been looked at
  uint64_t newest_class_ = 0;
  uint64_t storage_ = 0;
  std::string package_;  // the Java agent has a copy of the API under a name of its own
  std::multimap<std::string, uint64_t, std::less<>> known_;
};

}  // namespace wick::runtime::hotspot
