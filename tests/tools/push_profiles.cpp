// Drives the agent's delivery without a sampler: push_profiles OPTIONS_JSON.
// Each line of input is a command in JSON, and gets a line of JSON back:
//   {"submit": {"start": NS, "profiles": [{"labels", "period", "stacks": [[FRAMES, VALUE]]}]}}
//   {"finish": MILLISECONDS}
//   {"reload": OPTIONS}
//   {}
// A window may have "duration", "gaps": [[SERVICE, TYPE, REASON]] and "copies", which follow one
// another in time. A profile may have "type" and "goroutines". A stack may have labels as its third
// item, with "span_id" and "trace_id" among them.
// The answer is the statistics. A frame is a name, or [name, file, line].

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "delivery/delivery.hpp"
#include "formats/spelling.hpp"
#include "profile/builder.hpp"
#include "profile/types.hpp"

namespace wick {
namespace {

using Json = nlohmann::json;
using std::chrono::milliseconds;

pyroscope::ServerOptions server_options(const Json& given) {
  const auto text = [&given](const char* key) { return given.value(key, ""); };
  return {.url = text("url"),
          .tenant = text("tenant"),
          .user = text("user"),
          .password = text("password"),
          .password_file = text("password_file"),
          .token = text("token"),
          .token_file = text("token_file"),
          .headers = given.value("headers", std::vector<std::string>()),
          .ca_file = text("ca_file"),
          .cert_file = text("cert_file"),
          .key_file = text("key_file"),
          .proxy = text("proxy"),
          .timeout = milliseconds(given.value("timeout_ms", 30'000))};
}

delivery::DeliveryOptions delivery_options(const Json& given) {
  delivery::DeliveryOptions options{.state_dir = given.at("state_dir")};
  if (given.contains("url")) options.server = server_options(given);
  if (given.value("protocol", "push") == "ingest") options.protocol = pyroscope::Protocol::Ingest;
  options.pushed_labels = given.value("push_label", std::vector<std::string>());
  options.moves_backlog = given.value("move_backlog", false);
  if (given.contains("history_seconds")) {
    options.history.max_age = std::chrono::seconds(given["history_seconds"].get<int64_t>());
  }
  if (given.value("real_waits", false)) return options;
  const auto wait = [&given](const char* key, int usual) {
    return milliseconds(given.value(key, usual));
  };
  options.backoff = {.first = milliseconds(20),
                     .longest = milliseconds(200),
                     .probe = wait("probe_ms", 1000),
                     .settle = wait("settle_ms", 100),
                     .hidden = wait("hidden_ms", 300),
                     .patience = wait("patience_ms", 1000)};
  return options;
}

void add_sample(ProfileBuilder& builder, std::span<const FrameId> stack, const Json& sample) {
  if (sample.size() < 3) return builder.add(stack, sample.at(1));
  auto labels = sample.at(2).get<Labels>();
  SpanIds ids;
  if (const auto id = labels.extract("trace_id")) parse_id(id.mapped(), ids.trace);
  if (const auto id = labels.extract("span_id")) parse_id(id.mapped(), ids.span);
  const SampleTiming timing{.value = sample.at(1),
                            .span = ids == SpanIds() ? 0 : builder.span(ids)};
  builder.add(stack, timing.value, {.labels = builder.label_set(labels)}, {&timing, 1});
}

Profile parse_profile(const Json& given) {
  ProfileBuilder builder;
  for (const Json& sample : given.at("stacks")) {
    std::vector<FrameId> stack;
    for (const Json& frame : sample.at(0)) {
      stack.push_back(frame.is_string()
                          ? builder.frame(frame.get<std::string>())
                          : builder.frame(frame.at(0).get<std::string>(),
                                          frame.at(1).get<std::string>(), frame.at(2)));
    }
    add_sample(builder, stack, sample);
  }
  Profile profile = std::move(builder).finish();
  formats::infer_from_spelling(profile);
  given.at("labels").get_to(profile.labels);
  const TypeFacts& facts = facts_of(profile_type_named(given.value("type", "cpu")).value());
  profile.value_type = {facts.type, std::string(facts.unit), given.at("period"),
                        given.value("goroutines", false)};
  return profile;
}

Window parse_window(const Json& given) {
  Window window{WallTime(Duration(given.at("start").get<int64_t>())),
                Duration(given.value("duration", int64_t{15'000'000'000}))};
  for (const Json& gap : given.value("gaps", Json::array())) {
    window.gaps.push_back(Gap::about(gap.at(0), gap.at(1).get<std::string>(), gap.at(2)).value());
  }
  for (const Json& each : given.at("profiles")) {
    Profile& profile = window.profiles.emplace_back(parse_profile(each));
    profile.start = window.start;
    profile.duration = window.duration;
  }
  return window;
}

void submit(delivery::Delivery& delivery, const Json& given) {
  Window window = parse_window(given);
  for (int left = given.value("copies", 1); left > 0; --left) {
    delivery.submit(window);
    window.start += window.duration;
    for (Profile& profile : window.profiles) profile.start = window.start;
  }
}

Json describe(const delivery::DeliveryStats& stats) {
  return {{"windows", stats.history.windows},
          {"pending", stats.history.pending_windows},
          {"parked", stats.history.all_parked()},
          {"memory_bytes", stats.history.memory_bytes},
          {"accepted", stats.upload.accepted_requests},
          {"failed", stats.upload.failed_requests},
          {"refused", stats.upload.refused_requests},
          {"unreadable", stats.upload.unreadable_windows},
          {"outage", stats.upload.outage_since.has_value()},
          {"problem", stats.upload.last_problem}};
}

Result<> obey_commands(const Json& options) {
  const auto delivery = TRY(delivery::Delivery::start(delivery_options(options)));
  for (std::string line; std::getline(std::cin, line);) {
    const Json command = Json::parse(line);
    if (command.contains("submit")) submit(*delivery, command["submit"]);
    if (command.contains("reload")) {
      TRY(delivery->apply(TRY(delivery->check(delivery_options(command["reload"])))));
    }
    if (command.contains("finish")) delivery->finish(milliseconds(command["finish"].get<int>()));
    std::cout << describe(delivery->stats()) << '\n' << std::flush;
  }
  return {};
}

}  // namespace
}  // namespace wick

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  wick::log::set_level(wick::log::Level::Debug);
  try {
    const auto done = wick::obey_commands(nlohmann::json::parse(argc == 2 ? argv[1] : ""));
    if (!done) wick::log::write(wick::log::Level::Error, done.error().message);
    return done ? 0 : 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
