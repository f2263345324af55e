#include "discovery/identity.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using discovery::Rule;

std::vector<discovery::Condition> conditions(std::initializer_list<const char*> texts) {
  std::vector<discovery::Condition> parsed;
  for (const char* text : texts) parsed.push_back(must(discovery::Condition::parse(text)));
  return parsed;
}

discovery::Identity worker_under(const discovery::Options& options) {
  return discovery::identify(std::make_shared<discovery::Place>(
                                 discovery::Place{"/a/worker@3.service", "worker@3.service"}),
                             {"job", "job\n\xff", "/opt/job"}, options);
}

}  // namespace

TEST_CASE("each label comes from the first rule that matches and has it") {
  discovery::Options options{.labels = {{"project", "default"}, {"zone", "a"}}};
  options.rules.rules = {
      {conditions({"worker"}), {{"service_name", "a part is no match"}}},
      {conditions({"worker.*", "runtime=go"}), {{"service_name", "one of two is no match"}}},
      {conditions({"unit=(.*)@(?P<n>\\d+).service"}),
       {{"service_name", "${1}"}, {"shard", "${n}"}, {"project", "${pod}"}}},
      {conditions({"process=job.*", "pod="}),
       {{"service_name", "too late"}, {"project", "at ${executable}"}}},
  };
  CHECK(worker_under(options).labels == Labels{{"service_name", "worker"},
                                               {"unit", "worker@3.service"},
                                               {"shard", "3"},
                                               {"project", "at /opt/job"},
                                               {"zone", "a"}});
  options.labels["service_name"] = "all";
  CHECK(worker_under(options).labels.at("service_name") == "all");
}

TEST_CASE("include and exclude see the new name, and exclude wins") {
  const auto is_kept = [](std::initializer_list<const char*> include,
                          std::initializer_list<const char*> exclude) {
    return worker_under({.labels = {{"service_name", "all"}},
                         .rules = {{{conditions({"worker@3"}), {{"service_name", "mail"}}}},
                                   conditions(include),
                                   conditions(exclude)}})
               .decision == discovery::Decision::Kept;
  };
  CHECK(is_kept({}, {"worker@3", "all"}));
  CHECK(is_kept({"db", "mail"}, {}));
  CHECK_FALSE(is_kept({"db"}, {}));
  CHECK_FALSE(is_kept({"mail"}, {"cgroup=/a/.*"}));
  CHECK(worker_under({.rules = {{{conditions({"executable=/opt/.*"}), {}, true}}}}).decision ==
        discovery::Decision::Excluded);
}

TEST_CASE("the rules wait for a fact only if it could change their answer") {
  using enum discovery::Decision;
  const auto decide = [](const discovery::Rules& rules) {
    Labels labels;
    return rules.apply({{"unit", "a"}, {"service_name", "a"}}, {"pod"}, labels);
  };
  CHECK(decide({.exclude = conditions({"b"})}) == Kept);
  CHECK(decide({.exclude = conditions({"pod=p"})}) == Undecided);
  CHECK(decide({.exclude = conditions({"pod=p", "a"})}) == Excluded);
  CHECK(decide({.include = conditions({"pod=p"})}) == Undecided);
  CHECK(decide({.include = conditions({"pod=p", "a"})}) == Kept);
  CHECK(decide({{{conditions({"pod=p", "unit=b"}), {}, true}}}) == Kept);
  CHECK(decide({{{conditions({"pod=p", "unit=a"}), {}, true}}}) == Undecided);
  const Rule maybe{conditions({"pod=p"}), {{"service_name", "b"}}};
  const Rule surely{conditions({"unit=a"}), {{"service_name", "c"}}};
  CHECK(decide({{maybe, surely}, {}, conditions({"b"})}) == Undecided);
  CHECK(decide({{surely, maybe}, {}, conditions({"b"})}) == Kept);
  CHECK(decide({{{conditions({"a"}), {{"service_name", "${pod}"}}}}, {}, conditions({"b"})}) ==
        Undecided);
}

TEST_CASE("a rule that cannot work is an error") {
  CHECK_FALSE(discovery::Condition::parse("units=a"));
  CHECK_FALSE(discovery::Condition::parse("*.service"));
  CHECK(Rule{conditions({"(a)"}), {{"k", "${1}${pod}$"}}}.check());
  CHECK_FALSE(Rule{{}, {{"k", "v"}}}.check());
  CHECK_FALSE(Rule{conditions({"a"})}.check());
  CHECK_FALSE(Rule{conditions({"a"}), {{"k", "v"}}, true}.check());
  CHECK_FALSE(Rule{conditions({"(a)"}), {{"k", "${2}"}}}.check());
  CHECK_FALSE(Rule{conditions({"(a)", "pod=(b)"}), {{"k", "${1}"}}}.check());
}

}  // namespace wick::test
