#include "formats/foreign.hpp"

#include <re2/re2.h>

#include <array>

namespace wick::formats {
namespace {

struct Foreign {
  const char* pattern;  // of the file's start, after any byte order mark and blank lines
  const char* description;
};

// The first that matches is taken.
constexpr auto foreign_formats = std::to_array<Foreign>({
    {R"(\x28\xB5\x2F\xFD)", "zstd data; unpack it first"},
    {R"(\xFD7zXZ)", "xz data; unpack it first"},
    {R"(PK\x03\x04)", "a zip archive; unpack it first"},
    {R"(\x7FELF)", "a program"},
    {"PERFILE2",
     "a perf.data file; convert it with `perf script report stackcollapse > out.folded` in its "
     "folder"},
    {R"(FLR\x00)", "a Java Flight Recorder file; convert it to folded stacks first"},
    {R"([{\xFB][)\xA9]\x03)",
     "a file of Python's cProfile, which holds callers but no whole stacks; `flameprof "
     "--format=log FILE > out.folded` estimates them"},
    {R"(\x00{8}\x03\x00{15}|\x00{4}\x03\x00{7})",
     "a CPU profile in pprof's legacy format, as gperftools writes it; convert it with `go tool "
     "pprof -proto PROGRAM FILE > out.pb.gz`"},
    {R"(heap profile: +\d|\w+ profile: total \d|--- (mutex|contention)z?[: ])",
     "a profile in pprof's legacy text format, as Go writes it with debug=1; fetch it without "
     "that, or convert it with `go tool pprof -proto PROGRAM FILE > out.pb.gz`"},
    {R"(goroutine \d+ [^\n]*\]:)",
     "a dump of goroutines, as Go writes it with debug=2; fetch the profile without that"},
    {R"re(\{.*(speedscope\.app/file-format|"type"\s*:\s*"(sampled|evented)"))re",
     "a speedscope file; convert it with `jq -rf speedscope.jq FILE > out.folded`. That script is "
     "in Wick's examples/convert"},
    {R"(\{.*"nodes"\s*:\s*\[\s*\{.*"callFrame")",
     "a .cpuprofile of Node.js or Chrome; convert it with `jq -rf cpuprofile.jq FILE > "
     "out.folded`. That script is in Wick's examples/convert"},
    {R"(\{\s*"head"\s*:\s*\{.*"callFrame")",
     "a .heapprofile of Node.js or Chrome, which Wick cannot read"},
    {R"([{\[].*("traceEvents"|"ph"\s*:))",
     "a trace in Chrome's format; have the tool write folded stacks, as `py-spy record --format "
     "raw` does"},
    {R"(\{\s*"|\[\s*\{)", "JSON of another tool; have that write pprof or folded stacks"},
    {R"((?i)<(\?xml|!doctype|svg|html))",
     "a picture or page, such as a flame graph; have the tool write folded stacks, as `py-spy "
     "record --format raw` does"},
    {R"((#[^\r\n]*\s+)*[^;\r\n]+ -?\d+(/\d+)? +(\[\d+\] +)?\d+\.\d+: )",
     "the output of `perf script`; convert it with `inferno-collapse-perf < FILE > out.folded`, or "
     "run `perf script report stackcollapse > out.folded` beside its perf.data"},
    {R"(# ========\s+# captured on)",
     "a report of perf; run `perf script report stackcollapse > out.folded` beside its perf.data"},
});

}  // namespace

std::optional<std::string_view> describe_foreign(std::string_view head) {
  RE2::Options options;
  options.set_encoding(RE2::Options::EncodingLatin1);
  options.set_dot_nl(true);
  for (const auto& [pattern, description] : foreign_formats) {
    const RE2 start(std::string(R"(^(\xEF\xBB\xBF|\s)*()") + pattern + ")", options);
    if (RE2::PartialMatch({head.data(), head.size()}, start)) return description;
  }
  return std::nullopt;
}

}  // namespace wick::formats
