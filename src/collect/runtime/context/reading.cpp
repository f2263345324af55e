#include "runtime/context/agent_env.hpp"

// After the environment that they run in.
#include "runtime/context/readers.h"

namespace wick::runtime::context {

std::vector<uint64_t> take_notes(const Memory& memory, const wick_context_layout& layout,
                                 const wick_thread& thread) {
  const Memory::Batch batch(memory);
  Reading reading(memory, layout.words, &thread);
  if (layout.kind == WICK_CONTEXT_GO) wick_go_context();
  if (layout.kind == WICK_CONTEXT_RECORD) wick_record_context();
#define CALL_SPAN_READER(name, KIND) \
  if (layout.kind == WICK_CONTEXT_##KIND) wick_##name##_context();
  WICK_SPAN_READERS(CALL_SPAN_READER)
  return std::move(reading.notes);
}

}  // namespace wick::runtime::context
