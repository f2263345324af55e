#include "render/verdict_words.hpp"

#include <algorithm>
#include <array>

#include "render/amounts.hpp"

namespace wick::render {
namespace {

using query::Finding;
using query::Outcome;
using query::Trend;

constexpr double least_noted_work_change = 1.2;

std::string times(double factor) {
  return fmt::format("{:.{}f} times", factor, factor < 9.95 ? 1 : 0);
}

std::string figures_of(const query::Diff& diff, const Finding& finding) {
  const std::string load = load_change(diff, finding.base, finding.next);
  return fmt::format("{}{}{:.1f}% → {:.1f}%", load, load.empty() ? "" : ", ",
                     query::percent(finding.base, diff.base.metadata.total),
                     query::percent(finding.next, diff.next.metadata.total));
}

std::string what_happened(const query::Diff& diff, const Finding& finding) {
  const bool is_cpu = diff.next.metadata.measured.type == ProfileType::Cpu;
  constexpr std::array of_cpu = {"got more costly", "is new", "got cheaper", "is gone"};
  constexpr std::array of_others = {"grew", "is new", "shrank", "is gone"};
  return fmt::format("{} {}", finding.site.name,
                     (is_cpu ? of_cpu : of_others).at(static_cast<size_t>(finding.trend)));
}

std::string statement(const query::Diff& diff, const Finding& finding) {
  return fmt::format("{} ({})", what_happened(diff, finding), figures_of(diff, finding));
}

std::string whole_load_change(const query::Diff& diff) {
  return load_change(diff, diff.base.metadata.total, diff.next.metadata.total);
}

std::string undecided_headline(const query::Diff& diff) {
  const query::Verdict& verdict = diff.verdict;
  if (verdict.rival) {
    return fmt::format("Either {}, or {}. The data cannot tell which.",
                       statement(diff, verdict.best.findings.front()),
                       statement(diff, verdict.rival->findings.front()));
  }
  if (verdict.best.findings.empty()) return "One side did no work, so there is nothing to compare.";
  const Finding& first = verdict.best.findings.front();
  const std::string_view more = first.is_growth() ? "more" : "less";
  return fmt::format("{} uses {}: {}. The data cannot tell {} traffic from {} code.",
                     first.site.name, more, figures_of(diff, first), more,
                     first.is_growth() ? "slower" : "faster");
}

std::string unchanged_headline(const query::Diff& diff) {
  const query::Verdict& verdict = diff.verdict;
  if (verdict.even_change) {
    const bool grew = *verdict.even_change > 1;
    return fmt::format(
        "The load {} ({}), but no function stands out. That is what {} traffic looks like, and the "
        "data cannot tell it from all code being {}.",
        grew ? "rose" : "fell", whole_load_change(diff), grew ? "more" : "less",
        grew ? "slower" : "faster");
  }
  if (!verdict.best.unproven.empty()) return "No change is beyond noise, but samples are few.";
  return verdict.best.findings.empty() ? "No function clearly changed."
                                       : "No function changed by much.";
}

}  // namespace

std::string_view outcome_word(Outcome outcome) {
  constexpr std::array words = {"unchanged", "regressed", "improved", "undecided"};
  return words.at(static_cast<size_t>(outcome));
}

std::string_view trend_word(Trend trend) {
  constexpr std::array words = {"grew", "new", "shrank", "gone"};
  return words.at(static_cast<size_t>(trend));
}

std::string load_change(const query::Diff& diff, int64_t base, int64_t next) {
  const auto before = diff.base.load(base);
  const auto after = diff.next.load(next);
  if (!before || !after) return {};
  return fmt::format("{} → {}", bare_quantity(*before, diff.load_unit),
                     quantity(*after, diff.load_unit));
}

std::vector<Finding> shown_findings(const query::Verdict& verdict) {
  std::vector<Finding> findings = verdict.best.findings;
  if (verdict.rival) findings.push_back(verdict.rival->findings.front());
  return findings;
}

std::string verdict_headline(const query::Diff& diff) {
  const query::Verdict& verdict = diff.verdict;
  if (verdict.outcome == Outcome::Undecided) return undecided_headline(diff);
  if (verdict.outcome == Outcome::Unchanged) return unchanged_headline(diff);
  const Finding& first = verdict.best.findings.front();
  const auto more = std::ranges::count_if(verdict.best.findings, [&](const Finding& finding) {
    return &finding != &first && finding.is_growth() == first.is_growth() &&
           verdict.is_decisive(finding);
  });
  std::string text = fmt::format("{}: {}.", what_happened(diff, first), figures_of(diff, first));
  if (!diff.endpoints.empty()) {
    std::vector<std::string> names;
    for (const query::Change& endpoint : diff.endpoints) {
      const std::string load = load_change(diff, endpoint.total.base, endpoint.total.next);
      names.push_back(endpoint.site.name + (load.empty() ? "" : fmt::format(" ({})", load)));
    }
    text += fmt::format(" It is in the endpoint{} {}.", names.size() == 1 ? "" : "s",
                        fmt::join(names, " and "));
  }
  if (more == 0) return text;
  return text + fmt::format(" {} other function{} {} too.", more, more == 1 ? "" : "s",
                            first.is_growth() ? "grew" : "shrank");
}

std::vector<std::string> verdict_notes(const query::Diff& diff) {
  const query::Verdict& verdict = diff.verdict;
  std::vector<std::string> notes;
  const bool is_decided =
      verdict.outcome == Outcome::Regressed || verdict.outcome == Outcome::Improved;
  const double work = verdict.best.work.value_or(1);
  if (is_decided && std::max(work, 1 / work) >= least_noted_work_change) {
    notes.push_back(fmt::format(
        "Going by the code that did not change, the new side did {} as much work, which is allowed "
        "for. The whole load went {}.",
        work < 1 ? fmt::format("{:.0f}%", 100 * work) : times(work), whole_load_change(diff)));
  }
  if (verdict.outcome == Outcome::Regressed && verdict.best.findings.front().grew_evenly) {
    notes.push_back(
        fmt::format("All that {} calls grew alike, so it may only be called more often.",
                    verdict.best.findings.front().site.name));
  }
  if (!verdict.warm_up.empty()) {
    notes.push_back(fmt::format(
        "{} grew only while the new version was starting or stopping, so it is left out.",
        verdict.warm_up));
  }
  for (const Finding& finding : verdict.best.unproven) {
    notes.push_back(fmt::format("More samples would tell whether {}.", statement(diff, finding)));
  }
  return notes;
}

}  // namespace wick::render
