// Names the frames of one Node.js process. The collector's thread.
#pragma once

#include "runtime/runtime.hpp"
#include "runtime/v8/code_reader.hpp"
#include "runtime/v8/wasm_code.hpp"

namespace wick::runtime::v8 {

class NodeInstance : public Instance {
 public:
  // Borrows all three.
  NodeInstance(const Process& process, const Metadata& metadata, Cache& cache);

  const wick_runtime& layout() const override { return layout_; }
  void name(const Stack& stack, NamePool& names, std::vector<uint64_t>& frames,
            wick_walk_status& status) override;
  void forget_names() override { cache_.forget_frames(); }
  SpanSearch find_spans(const wick_thread& thread) override;

 private:
  struct Frame;

  void name_function(std::span<const uint64_t> words, NamePool& names,
                     std::vector<uint64_t>& frames);
  uint64_t name_other(uint64_t address, Value instance, NamePool& names);
  const Code* code_of(const Frame& frame, Function& function);
  bool is_interpreting(const Frame& frame, const Code* code) const;
  SourceLocation place_in_bytecode(const Function& function, uint32_t offset) const;

  wick_runtime layout_;
  Cache& cache_;
  uint64_t id_;
  Heap heap_;
  Functions functions_;
  CodeReader code_;
  WasmCode wasm_;
  bool runs_sdk_ = false;
};

}  // namespace wick::runtime::v8
