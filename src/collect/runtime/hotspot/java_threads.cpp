#include "runtime/hotspot/java_threads.hpp"

#include <ranges>

#include "runtime/context/agent_env.hpp"
#include "runtime/context/notes.hpp"
#include "runtime/hotspot/methods.hpp"

// After the environment that it runs in.
#include "runtime/hotspot/objects.h"

namespace wick::runtime::hotspot {
namespace {

constexpr size_t max_known_classes = 64;

constexpr std::string_view storage_name = "opentelemetry/context/ThreadLocalContextStorage";
constexpr std::string_view span_name = "io/opentelemetry/sdk/trace/SdkSpan";
constexpr auto wanted_endings = std::to_array<std::string_view>(
    {"/context/ArrayBasedContext", "/context/DefaultContextKey",
     "/api/internal/ImmutableSpanContext", span_name, "java/lang/ThreadLocal",
     "java/lang/ThreadLocal$ThreadLocalMap", "java/lang/ref/Reference",
     "io/opentelemetry/javaagent/tooling/AgentVersion"});

}  // namespace

uint64_t JavaThreads::class_of(uint64_t object) const {
  return classes_.from_header(wick_java_class(&heap_, object));
}

// Its objects lead to the classes that all others are found from.
bool JavaThreads::meet_first_thread() {
  if (object_class_ != 0 || !vm_.objects.is_known) return object_class_ != 0;
  const uint64_t thread = wick_java_thread(&heap_, heap_.thread_object);
  const uint64_t thread_class = classes_.ancestor(class_of(thread), "java/lang/Thread");
  if (thread_class == 0) return false;
  auto fields = classes_.fields_of(thread_class);
  name_field_ = fields["name"].offset;
  locals_field_ = fields["threadLocals"].offset;
  const uint64_t string =
      classes_.ancestor(class_of(wick_java_field(thread, name_field_)), "java/lang/String");
  if (string == 0) return false;
  fields = classes_.fields_of(string);
  heap_.string_value = static_cast<uint8_t>(fields["value"].offset);
  heap_.string_coder = static_cast<uint8_t>(fields["coder"].offset);
  object_class_ = classes_.ancestor(string, "java/lang/Object");
  return object_class_ != 0;
}

std::string JavaThreads::name(const wick_thread& thread) {
  const context::Reading reading(memory_, &heap_, &thread);
  if (!meet_first_thread()) return {};
  const uint64_t name = wick_java_field(wick_java_thread(&heap_, heap_.thread_object), name_field_);
  wick_java_note(0, name);
  return context::text_of(reading.notes);
}

// It is an enum, and those are few.
void JavaThreads::find_storage() {
  if (enum_class_ == 0) {
    const std::vector<uint64_t> all = classes_.subclasses(object_class_);
    const auto oldest_first = std::views::reverse(all);
    const auto found = std::ranges::find(oldest_first, "java/lang/Enum",
                                         [this](uint64_t each) { return classes_.name_of(each); });
    if (found != oldest_first.end()) enum_class_ = *found;
  }
  const std::vector<uint64_t> enums = classes_.subclasses(enum_class_, newest_enum_);
  if (!enums.empty()) newest_enum_ = enums.front();
  for (const uint64_t each : enums) {
    const std::string name = classes_.name_of(each);
    if (!name.ends_with(storage_name)) continue;
    // Under the Java agent, the application's own copy only passes its calls on.
    const std::string package = name.substr(0, name.rfind("/context/"));
    if (package.size() <= package_.size()) continue;
    storage_ = each;
    package_ = package;
  }
}

void JavaThreads::note_new_classes() {
  const std::vector<uint64_t> classes = classes_.subclasses(object_class_, newest_class_);
  if (!classes.empty()) newest_class_ = classes.front();
  for (const uint64_t each : classes) {
    std::string name = classes_.name_of(each);
    const auto ends_so = [&](std::string_view ending) { return name.ends_with(ending); };
    if (std::ranges::any_of(wanted_endings, ends_so) && known_.size() < max_known_classes)
      known_.emplace(std::move(name), each);
  }
}

uint64_t JavaThreads::known_class(std::string_view name) const {
  const auto found = known_.find(name);
  return found != known_.end() ? found->second : 0;
}

// An application may bring an SDK of its own, under the same name as the agent's.
uint64_t JavaThreads::span_class() const {
  for (auto [each, end] = known_.equal_range(span_name); each != end; ++each) {
    const uint64_t signature = classes_.fields_of(each->second)["context"].signature;
    if (signature == 0 ||
        symbol_text(memory_, vm_, signature).starts_with("L" + package_ + "/api/"))
      return each->second;
  }
  return 0;
}

SpanSearch JavaThreads::describe_sdk(uint64_t span) const {
  std::string missing;
  const auto field = [&](uint64_t klass, const char* name) {
    const uint16_t offset = classes_.fields_of(klass)[name].offset;
    if (offset == 0) missing = name;
    return offset;
  };
  const auto child = [&](uint64_t klass, std::string_view ending) -> uint64_t {
    for (const uint64_t each : classes_.subclasses(klass)) {
      if (classes_.name_of(each).ends_with(ending)) return each;
    }
    return 0;
  };
  const uint64_t context_class = known_class(package_ + "/context/ArrayBasedContext");
  const uint64_t reference = known_class("java/lang/ref/Reference");
  const uint64_t ids = child(known_class(package_ + "/api/internal/ImmutableSpanContext"),
                             "AutoValue_ImmutableSpanContext");
  const uint64_t local =
      wick_java_field(classes_.mirror_of(storage_), field(storage_, "THREAD_LOCAL_STORAGE"));
  const uint16_t local_hash = field(known_class("java/lang/ThreadLocal"), "threadLocalHashCode");
  const wick_hotspot_spans sdk{
      .objects = heap_,
      .context_class = classes_.in_header(context_class),
      .span_class = classes_.in_header(span),
      .hash = wick_peek32(local + local_hash),
      .thread_locals = locals_field_,
      .map_table = field(known_class("java/lang/ThreadLocal$ThreadLocalMap"), "table"),
      .entry_key = field(reference, "referent"),
      .entry_value = field(
          child(child(reference, "/WeakReference"), "/ThreadLocal$ThreadLocalMap$Entry"), "value"),
      .local_hash = local_hash,
      .context_entries = field(context_class, "entries"),
      .key_name = field(known_class(package_ + "/context/DefaultContextKey"), "name"),
      .span_ids = field(span, "context"),
      .span_parent = field(span, "parentSpanContext"),
      .span_name = field(span, "name"),
      .span_end = field(span, "endEpochNanos"),
      .trace_id = field(ids, "traceId"),
      .span_id = field(ids, "spanId"),
      .is_remote = field(ids, "remote"),
      .is_valid = field(ids, "valid")};
  if (missing.empty()) {
    // The collector may have been moving it.
    if (classes_.name_of(class_of(local)) != "java/lang/ThreadLocal") return {.is_starting = true};
    return {context::make_layout(WICK_CONTEXT_HOTSPOT, sdk)};
  }
  const std::string lacking = missing;
  const uint64_t agent = known_class(wanted_endings.back());
  if (agent != 0)
    wick_java_note(0, wick_java_field(classes_.mirror_of(agent), field(agent, "VERSION")));
  const std::string version = context::text_of(context::Reading::current->notes);
  return {
      .problem = fmt::format("OpenTelemetry's Java {} has no field \"{}\" where SDK 1.68 has one",
                             version.empty() ? "SDK" : "agent " + version, lacking),
      .is_starting = true};
}

SpanSearch JavaThreads::find_spans(const wick_thread& thread) {
  const Memory::Batch batch(memory_);
  const context::Reading reading(memory_, &heap_, &thread);
  // The JVM's own threads have no objects.
  if (!meet_first_thread()) return {.is_starting = vm_.objects.is_known};
  find_storage();
  if (storage_ == 0) return {};
  note_new_classes();
  const uint64_t span = span_class();
  return span != 0 ? describe_sdk(span) : SpanSearch{.is_starting = true};
}

}  // namespace wick::runtime::hotspot
