#include "cli/manual.hpp"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "cli/help.hpp"
#include "cli/invocation.hpp"

namespace wick::cli {
namespace {

constexpr std::string_view manual_start =
    ".TH WICK 1 \"\" \"Wick " WICK_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
wick \- always-on eBPF profiler for Grafana Pyroscope
.SH SYNOPSIS
.B wick
.I COMMAND
.RI [ FLAGS ]
.SH DESCRIPTION
Wick samples every process with no SDK, flag or restart,
keeps recent history on disk and pushes it to a Pyroscope server.
Sampling needs root or capabilities; queries need neither.
A query reads
.B \-\-file
if it is given, else
.B \-\-server
if it is set, else this host's history.
.PP
Each flag is also a variable and a key in the configuration file, in that order of precedence:
.BR \-\-state\-dir ,
.B WICK_STATE_DIR
and
.BR state\-dir .
A key at the top of the file is for every command that has it;
one in a table such as
.B [agent]
is for that command alone.
Every switch has a
.B \-\-no\-
form.
.SH COMMANDS
)";

constexpr std::string_view manual_end = R"(.SH EXIT STATUS
.IP 0
Success.
.IP 1
A failure that is not listed here.
.IP 2
A bad flag, key or file.
.IP 3
No samples, or too few.
.IP 4
The window starts before the plan allows.
.IP 5
The server is unavailable.
.IP 6
.B wick check
found a regression.
.PP
With
.BR "\-\- CMD" ,
the status is that of the command.
.SH ENVIRONMENT
.TP
.B WICK_*
A setting, as above.
.TP
.B NO_COLOR
Turns colour off.
.TP
.B TMPDIR
Where debug information is unpacked, in place of
.IR /var/tmp .
.SH FILES
.TP
.I /etc/wick/wick.toml
The configuration.
.TP
.I /var/lib/wick
History and caches.
.TP
.IR wick.service ", " wick\-serve.service
The systemd units of
.B wick agent
and
.BR "wick serve" .
.SH SEE ALSO
The full manual, in
.IR /usr/share/doc/wick/docs .
)";

std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '^':
        escaped += "\\(ha";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string manual_term(const Setting& setting) {
  if (is_argument(setting)) return fmt::format("\\fI{}\\fR", roff(setting.name));
  if (!is_flag(setting)) return fmt::format("\\fB{}\\fR", roff(table_header(setting)));
  return fmt::format("\\fB\\-\\-{}\\fR", roff(setting.name));
}

std::string manual_entry(const Setting& setting) {
  std::string text = ".TP\n";
  if (setting.short_name != 0) text += fmt::format("\\fB\\-{}\\fR, ", setting.short_name);
  text += manual_term(setting);
  if (is_flag(setting) && !setting.value_name.empty()) {
    text += fmt::format(" \\fI{}\\fR", roff(setting.value_name));
  }
  if (!setting.declare_table) return fmt::format("{}\n{}\n", text, roff(describe(setting)));
  text += "\nTables in the configuration file, each with these keys:\n.RS\n";
  Settings keys;
  setting.declare_table("", keys);
  for (const Setting& key : keys.all()) {
    text += fmt::format(".TP\n.B {}\n{}\n", roff(key.name), roff(describe(key)));
  }
  return text + ".RE\n";
}

// `explained` holds the entries of the commands before this one.
std::string manual_section(const CommandEntry& entry, std::set<std::string>& explained) {
  const Invocation invocation(entry);
  std::string text = fmt::format(".SS wick {} {}\n{}.\n", entry.name,
                                 roff(usage(invocation.settings)), roff(entry.summary));
  std::vector<std::string> repeated;
  for (const Setting& setting : invocation.settings.all()) {
    const auto [explanation, is_new] = explained.insert(manual_entry(setting));
    if (is_new) {
      text += *explanation;
    } else {
      repeated.push_back(manual_term(setting));
    }
  }
  if (!repeated.empty()) text += fmt::format(".PP\nAs above:\n{}.\n", fmt::join(repeated, ",\n"));
  std::string examples;
  for (const auto line : example_lines(*invocation.command)) examples += roff(line) + "\n";
  return examples.empty() ? text : fmt::format("{}.PP\n.EX\n{}.EE\n", text, examples);
}

}  // namespace

std::string manual_page() {
  std::string text(manual_start);
  std::set<std::string> explained;
  for (const CommandEntry& entry : commands()) text += manual_section(entry, explained);
  return text.append(manual_end);
}

}  // namespace wick::cli
