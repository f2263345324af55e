// Every walker, and the readers that name their frames, on damaged snapshots of real programs.
#include <filesystem>

#include "base/lru.hpp"
#include "base/text.hpp"
#include "support/harness.hpp"
#include "walkers/recorder.hpp"
#include "walkers/snapshot.hpp"
#include "walkers/world.hpp"

namespace wick::fuzz {
namespace {

constexpr uint64_t code_reach = 4096;

const std::map<std::string, std::string_view> language_modes = {{"php", "callbacks generators"},
                                                                {"ruby", "callbacks fibers"},
                                                                {"perl", "sorting evals"},
                                                                {"dotnet", "split generics"},
                                                                {"erlang", "split garbage"}};

struct RuntimeFile {
  explicit RuntimeFile(const std::string& path)
      : fd(must(open_regular(path))),
        elf(must(elf::ElfFile::open(fd.get()))),
        image(runtime::recognise(elf)) {}

  Fd fd;
  elf::ElfFile elf;
  std::shared_ptr<runtime::Image> image;
};

struct Attached {
  std::shared_ptr<runtime::Image> image;
  runtime::Process process;
  std::unique_ptr<runtime::Instance> instance;
};

// No input may find in a cache what another has read. A JVM is slow to attach to, but keeps
// nothing that it cannot be told to forget.
std::shared_ptr<Attached> attach(const Snapshot& snapshot) {
  static std::map<std::string, RuntimeFile> files;
  static Lru<size_t, std::shared_ptr<Attached>> jvms(256);
  const RuntimeFile& file =
      files.try_emplace(snapshot.runtime_file, snapshot.runtime_file).first->second;
  size_t digest = snapshot.runtime_base;
  for (const auto& [address, bytes] : snapshot.at_attach.bytes) {
    digest = digest * 31 + std::hash<std::string>()(bytes);
  }
  if (const auto* known = jvms.find(digest)) return *known;

  auto attached = std::make_shared<Attached>();
  const wick_runtime_kind kind = file.image->kind();
  attached->image =
      kind == WICK_RUNTIME_V8 || kind == WICK_RUNTIME_HOTSPOT || kind == WICK_RUNTIME_DOTNET
          ? file.image
          : runtime::recognise(file.elf);
  static const runtime::Texts no_texts;
  attached->process.base = snapshot.runtime_base;
  attached->process.texts = &no_texts;
  world().read = [&](uint64_t at, std::span<uint8_t> into) {
    return snapshot.at_attach.read(at, into);
  };
  auto instance = attached->image->attach(attached->process);
  if (!instance) return attached;
  attached->instance = std::move(*instance);
  return kind == WICK_RUNTIME_HOTSPOT ? jvms.insert(digest, attached) : attached;
}

// Code near some that was recorded is like it.
std::optional<wick_code> code_near(const Snapshot& snapshot, uint64_t address) {
  auto found = snapshot.code.lower_bound(address);
  if (found == snapshot.code.end() || found->first - address > code_reach) {
    if (found == snapshot.code.begin()) return {};
    --found;
    if (address - found->first > code_reach) return {};
  }
  wick_code code = found->second;
  code.frame += address - found->first;
  return code;
}

void record_runtime(const std::filesystem::path& home) {
  const std::string name = home.filename();
  const auto record = [&](std::string_view command, std::initializer_list<const char*> modes,
                          std::string_view rest = {}) {
    for (const char* mode : modes) {
      record_snapshots(fmt::format("{}-{}", name, mode),
                       fmt::format("'{}'/bin/{} {} {}", home.native(), command, mode, rest));
    }
  };
  if (name.starts_with("python-")) {
    record("python \"$TESTS\"/workloads/python/cart.py", {"names", "tasks", "nested"});
  } else if (const auto modes = language_modes.find(name.substr(0, name.find('-')));
             modes != language_modes.end()) {
    for (const std::string_view mode : split(modes->second, ' ')) {
      record_snapshots(
          fmt::format("{}-{}", name, mode),
          fmt::format("env -C \"$TESTS\" /usr/bin/python3 -B -m e2e.languages {} {} 60.0", name,
                      mode));
    }
  } else if (name.starts_with("nodejs-")) {
    record("node \"$TESTS\"/workloads/node/shapes.mjs", {"unicode", "calls", "regexp"}, "60000");
    record("node \"$TESTS\"/workloads/node/split.js", {"60000"});
    if (name >= "nodejs-22")
      record("node --no-turbofan --maglev \"$TESTS\"/workloads/node/split.js", {"60001"});
  } else if (name.starts_with("openjdk-")) {
    shell(
        fmt::format("[ -d \"$SCRATCH\"/com ] || '{}'/bin/javac --release 11 -encoding UTF-8 "
                    "-d \"$SCRATCH\" \"$TESTS\"/workloads/jvm/com/shop/*.java",
                    home.native()));
    record("java -cp \"$SCRATCH\" com.shop.Frames", {"calls", "stubs", "names"});
  }
}

}  // namespace

void write_seeds() {
  shell(R"(gcc -O2 -o "$SCRATCH"/native "$TESTS"/workloads/native/frames.c &&
           cd "$TESTS"/workloads/go && go build -buildvcs=false -o "$SCRATCH"/go &&
           cd ../go_cgo && go build -buildvcs=false -o "$SCRATCH"/cgo)");
  for (const std::string program : {"native signal", "native realigned", "go allocate", "cgo"}) {
    record_snapshots(std::string(split(program, ' ').back()), "\"$SCRATCH\"/" + program);
  }
  const char* root = std::getenv("WICK_TEST_RUNTIMES_DIR");
  for (const auto& home :
       std::filesystem::directory_iterator(root != nullptr ? root : "/var/cache/wick-runtimes")) {
    record_runtime(home);
  }
}

void run_input(std::string_view input) {
  const Snapshot snapshot = decode(input);
  const auto attached = snapshot.runtime_file.empty() ? nullptr : attach(snapshot);
  runtime::Instance* instance = attached ? attached->instance.get() : nullptr;
  if (instance != nullptr) instance->forget_names();
  world() = {
      [&](uint64_t at, std::span<uint8_t> into) { return snapshot.at_sample.read(at, into); },
      [&](uint64_t at) { return code_near(snapshot, at); }};
  runtime::NamePool names;
  const std::vector<uint64_t> frames = walk_and_name(snapshot.start, instance, names);
  for (const uint64_t frame : frames) {
    const uint64_t kind = frame >> WICK_FRAME_KIND_SHIFT;
    require(kind == WICK_FRAME_NAMED ? names.find(frame).has_value()
                                     : kind <= WICK_FRAME_ANONYMOUS);
  }
}

}  // namespace wick::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  auto snapshot = wick::fuzz::decode({reinterpret_cast<const char*>(data), size});
  wick::fuzz::mutate(snapshot, random);
  return wick::fuzz::encode(snapshot).copy(reinterpret_cast<char*>(data), max_size);
}
