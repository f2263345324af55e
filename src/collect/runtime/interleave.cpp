#include "runtime/interleave.hpp"

#include <algorithm>

namespace wick::runtime {
namespace {

uint64_t word_of(uint64_t head) {
  return (head & WICK_RUNTIME_PAYLOAD_MASK) >> WICK_CHAIN_VALUE_BITS;
}

struct NativeFrame {
  uint64_t frame = 0;
  uint64_t marker = 0;

  bool is_in_loop() const { return marker != 0 && word_of(marker) == WICK_CHAIN_LOOP; }
  bool is_generated() const {
    return frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS ||
           (marker != 0 && word_of(marker) == WICK_CHAIN_GLUE);
  }
  bool holds(uint64_t address) const {
    const uint64_t sp = (marker & WICK_CHAIN_VALUE_MASK) >> WICK_CHAIN_SIZE_BITS;
    // The marker has room for 47 bits of an address, and arm64 uses more.
    const uint64_t above = (address / 8 - sp) & (WICK_CHAIN_VALUE_MASK >> WICK_CHAIN_SIZE_BITS);
    return above < (marker & WICK_CHAIN_SIZE_MASK);
  }
};

// The frames of one native frame.
struct Run {
  size_t begin = 0;
  size_t end = 0;
  size_t thread = 0;
  uint64_t anchor = 0;
  size_t host = SIZE_MAX;  // which native frame; by default, beyond the last
};

struct Chain {
  std::vector<ChainFrame> frames;
  std::vector<Run> runs;
  size_t threads = 0;
};

std::vector<NativeFrame> parse_stack(std::span<const uint64_t> words) {
  std::vector<NativeFrame> frames;
  frames.reserve(words.size());
  uint64_t marker = 0;
  for (const uint64_t word : words) {
    const uint64_t kind = word >> WICK_FRAME_KIND_SHIFT;
    if (kind == WICK_FRAME_RUNTIME || kind == WICK_FRAME_HINT) {
      marker = word;
    } else {
      frames.push_back({word, std::exchange(marker, 0)});
    }
  }
  return frames;
}

// Generated code next to a loop is a trampoline into it, or the work of the interpreter's own JIT.
// Either stands for a function that the chain has already.
void drop_loop_code(std::vector<NativeFrame>& native) {
  for (auto from = native.begin(); from != native.end();) {
    from = std::find_if(from, native.end(), std::mem_fn(&NativeFrame::is_generated));
    const auto to = std::find_if_not(from, native.end(), std::mem_fn(&NativeFrame::is_generated));
    const bool is_loops = (from != native.begin() && from[-1].is_in_loop()) ||
                          (to != native.end() && to->is_in_loop());
    from = is_loops ? native.erase(from, to) : to;
  }
}

bool has_anchors_by_order(Placement placement) {
  return placement == Placement::ByOrder || placement == Placement::Reentrant;
}

Chain parse_chain(std::span<const uint64_t> words, Placement placement, bool is_whole) {
  Chain chain;
  chain.frames.reserve(words.size() / 2);
  size_t begin = 0;
  size_t last = 0;  // where the last frame was put
  const auto end_run = [&](uint64_t address) {
    const size_t end = chain.frames.size();
    if (begin < end) chain.runs.push_back({std::exchange(begin, end), end, chain.threads, address});
  };
  for (size_t at = 0; at < words.size(); at += wick_frame_words(words[at])) {
    const size_t size = wick_frame_words(words[at]);
    if (at + size > words.size()) break;
    const uint64_t value = words[at] & WICK_CHAIN_VALUE_MASK;
    if (word_of(words[at]) == WICK_CHAIN_THREAD) {
      end_run(0);
      ++chain.threads;
    } else if (word_of(words[at]) == WICK_CHAIN_ANCHOR) {
      end_run(value);
    } else if (word_of(words[at]) == WICK_CHAIN_FRAME) {
      last = chain.frames.size();
      chain.frames.push_back({value, words.subspan(at + 1, size - 1)});
      if (placement == Placement::OnePerCall) end_run(0);
    } else if (word_of(words[at]) == WICK_CHAIN_CALLEE) {
      chain.frames.insert(chain.frames.begin() + static_cast<ptrdiff_t>(last),
                          {value, words.subspan(at + 1, size - 1)});
    }
  }
  // Built-in functions that C has called lie outside every loop.
  if (has_anchors_by_order(placement) && is_whole && !chain.runs.empty()) {
    begin = chain.runs.back().end = chain.frames.size();
  }
  end_run(0);
  return chain;
}

std::vector<size_t> find_loops(const std::vector<NativeFrame>& native) {
  std::vector<size_t> loops;
  for (size_t i = 0; i < native.size(); ++i) {
    if (native[i].is_in_loop()) loops.push_back(i);
  }
  return loops;
}

// Nothing marks a loop that another has called for the same run, but no two lie closer together.
void drop_reentries(std::vector<NativeFrame>& native, size_t runs) {
  for (auto loops = find_loops(native); loops.size() > std::max<size_t>(runs, 1);) {
    size_t closest = 0;
    for (size_t i = 1; i + 1 < loops.size(); ++i) {
      if (loops[i + 1] - loops[i] < loops[closest + 1] - loops[closest]) closest = i;
    }
    native[loops[closest + 1]].marker = 0;
    loops.erase(loops.begin() + static_cast<ptrdiff_t>(closest) + 1);
  }
}

// The innermost loop has no frame while it starts or ends, and Python's throw() links frames
// that have no loop. Either way the leaf is in doubt, so whole stacks are counted from the root.
void place_by_order(const std::vector<NativeFrame>& native, Chain& chain, bool is_whole) {
  const std::vector<size_t> loops = find_loops(native);
  const size_t count = chain.runs.size();
  const bool fits = count == loops.size() || count + 1 == loops.size();
  // A subinterpreter's state bears the id of the thread that made it, whichever one runs it.
  if (chain.threads > 1 && !(fits && is_whole)) return chain.runs.clear();

  const bool from_root = is_whole && !loops.empty() && count + 1 >= loops.size();
  for (size_t i = 0; i < count; ++i) {
    const size_t loop = from_root ? std::max(i + loops.size(), count) - count : i;
    if (loop < loops.size()) chain.runs[i].host = loops[loop];
  }
}

void place_by_address(const std::vector<NativeFrame>& native, Chain& chain) {
  size_t next = 0;
  for (size_t i = 0; i < chain.runs.size(); ++i) {
    Run& run = chain.runs[i];
    if (i > 0 && chain.runs[i - 1].thread != run.thread) next = 0;
    // A chain that was cut ends with no anchor.
    const auto host = std::ranges::find_if(std::span(native).subspan(next), [&](const auto& each) {
      return run.anchor != 0 ? each.holds(run.anchor) : each.is_in_loop();
    });
    if (std::to_address(host) == native.data() + native.size()) continue;
    run.host = std::to_address(host) - native.data();
    next = run.host + 1;
  }
  // In Python 3.11 a state may be running on another thread than the one whose id it bears.
  std::vector<bool> is_here(chain.threads + 1, chain.threads == 1);
  for (const Run& run : chain.runs) {
    if (run.host != SIZE_MAX) is_here[run.thread] = true;
  }
  std::erase_if(chain.runs, [&](const Run& run) { return !is_here[run.thread]; });
  // A run whose native frame was missed stays in front of its caller.
  for (size_t i = chain.runs.size(); i-- > 1;) {
    Run& callee = chain.runs[i - 1];
    if (callee.thread == chain.runs[i].thread) {
      callee.host = std::min(callee.host, chain.runs[i].host);
    }
  }
  const auto place = [](const Run& run) { return std::pair(run.host, run.begin); };
  if (chain.threads > 1) std::ranges::sort(chain.runs, {}, place);
}

}  // namespace

wick_walk_status interleave(const Stack& stack, wick_walk_status native_status,
                            const Interleaving& how, std::vector<uint64_t>& frames) {
  std::vector<NativeFrame> native = parse_stack(stack.frames);
  drop_loop_code(native);
  const bool chain_is_whole = stack.chain_status == WICK_WALK_ROOT;
  Chain chain = parse_chain(stack.chain, how.placement, chain_is_whole);
  // A script has frames a little before its first loop starts, and after that ends.
  if (has_anchors_by_order(how.placement) && native_status == WICK_WALK_ROOT &&
      std::ranges::none_of(native, &NativeFrame::is_in_loop)) {
    chain.runs.clear();
  }
  if (how.placement == Placement::Reentrant && chain_is_whole)
    drop_reentries(native, chain.runs.size());
  if (how.placement != Placement::ByAddress) {
    place_by_order(native, chain, chain_is_whole && native_status == WICK_WALK_ROOT);
  } else {
    place_by_address(native, chain);
  }

  auto run = chain.runs.begin();
  const auto add_runs_up_to = [&](size_t host) {
    const auto first = run;
    for (; run != chain.runs.end() && run->host <= host; ++run) {
      for (size_t i = run->begin; i < run->end; ++i) how.name(chain.frames[i], frames);
    }
    return run != first;
  };
  // The innermost loop may be starting or ending, and is then native code like any other.
  bool may_have_no_frame = chain_is_whole && !chain.runs.empty();
  for (size_t i = 0; i < native.size(); ++i) {
    const bool has_run = add_runs_up_to(i);
    const bool is_unknown = native[i].is_in_loop() && !may_have_no_frame;
    if (!has_run) frames.push_back(is_unknown ? how.unnamed : native[i].frame);
    if (has_run || native[i].is_in_loop()) may_have_no_frame = false;
  }
  const bool has_strays = add_runs_up_to(SIZE_MAX);
  if (native_status != WICK_WALK_ROOT) return native_status;
  // Frames before the root show that the native walk has skipped their loop.
  return has_strays && chain_is_whole ? WICK_WALK_BAD_RUNTIME_FRAME : stack.chain_status;
}

}  // namespace wick::runtime
