# Packages the files that are in the build root. Run packaging/build-rpm, which puts them there.
%global _build_id_links none
%global _buildhost wick.example
%global use_source_date_epoch_as_buildtime 1
%global _binary_payload w6.gzdio

Name: wick
Version: %{wick_version}
Release: %{wick_revision}
Summary: Always-on eBPF profiler for Grafana Pyroscope
License: Apache-2.0 AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND MIT AND BSD-2-Clause AND BSD-3-Clause AND curl AND Zlib
AutoReqProv: no
Recommends: ca-certificates

%description
Wick samples every process with no SDK, flag or restart, and names native,
interpreted and kernel frames on the host. It keeps recent history on disk,
pushes it to a Pyroscope server, and answers queries in a terminal, over HTTP
and on a web page.

%files
%defattr(-, root, root)
%dir /etc/wick
%config(noreplace) /etc/wick/wick.toml
/usr/bin/wick
/usr/lib/systemd/system/*.service
/usr/lib/sysusers.d/wick.conf
/usr/share/bash-completion/completions/wick
/usr/share/fish/vendor_completions.d/wick.fish
/usr/share/man/man1/wick.1.gz
/usr/share/wick
/usr/share/zsh/site-functions/_wick
%dir /usr/share/doc/wick
%doc /usr/share/doc/wick/README.md
%doc /usr/share/doc/wick/docs
%doc /usr/share/doc/wick/examples
%license /usr/share/doc/wick/licences

# Lua is part of rpm, so these work in a root that has no shell. arg[2] is the number of versions
# that will be installed when the transaction ends.
%post -p <lua>
if posix.access("/usr/bin/systemctl", "x") then
  os.execute("systemd-sysusers /usr/lib/sysusers.d/wick.conf")
  local is_new = tonumber(arg[2]) == 1
  if is_new then os.execute("systemctl --quiet --no-reload enable wick") end
  if posix.access("/run/systemd/system") then
    os.execute("systemctl daemon-reload")
    os.execute(is_new and "systemctl start wick" or "systemctl try-restart wick wick-serve")
  end
end

%preun -p <lua>
if tonumber(arg[2]) == 0 and posix.access("/usr/bin/systemctl", "x") then
  if posix.access("/run/systemd/system") then os.execute("systemctl stop wick wick-serve") end
  os.execute("systemctl --quiet --no-reload disable wick wick-serve")
end

%postun -p <lua>
if posix.access("/run/systemd/system") then os.execute("systemctl daemon-reload") end
