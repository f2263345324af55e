"""A guest that is several kinds of host in turn: by its cgroups, packets, pods and lockdown."""

import shutil

from guests.boot import boot
from guests.session import Session, files_with_wick
from guests.workloads import Programs

CONTAINER = "c0ffee" * 10 + "c0de"

# Version 2 comes first, because a hierarchy of version 1 never quite goes away.
# netem holds each burst back until its sender sleeps, so that the packets meet an idle CPU.
# The idle time in /proc/stat is measured, while that in /proc/uptime is sampled before Linux 5.15.
SCRIPT = """
try_cgroups() {{
  name=$1; shift
  for unit in shop.service docker-{container}.scope; do
    for top in "$@"; do
      mkdir -p $top/system.slice/$unit; echo "echo 0 > $top/system.slice/$unit/cgroup.procs"
    done
    echo {job} 200
  done > /units
  /wick agent --rate 499 --state-dir /$name --cgroup /system.slice 2> /$name.log &
  until grep -qs sampling /$name.log; do sleep 0.1; done
  {outsider} 200; sh /units; kill $!; wait $!
  echo; echo "@$name $(/wick services --state-dir /$name --json | tr -d '\\n')"
  /wick get --state-dir /$name -o /$name.folded
}}
docker=/var/lib/docker/containers/{container}; mkdir -p $docker
echo '{{"Name": "/cart", "Config": {{"Image": "cart:1.2"}}}}' > $docker/config.v2.json
root=/sys/fs/cgroup
mount -t cgroup2 none $root
try_cgroups v2 $root
umount $root; mount -t tmpfs none $root; mkdir $root/systemd $root/cpu
mount -t cgroup -o none,name=systemd none $root/systemd; mount -t cgroup -o cpu none $root/cpu
try_cgroups v1 $root/systemd $root/cpu

for module in /modules/*; do insmod $module; done
mkdir -p /var/run /run
/net/ip netns add client; /net/ip netns add server
/net/ip link add out netns client type veth peer name in netns server
/net/ip -n client address add 192.0.2.1/24 dev out; /net/ip -n client link set out up
/net/ip -n server address add 192.0.2.2/24 dev in; /net/ip -n server link set in up
/net/ip netns exec client /net/tc qdisc add dev out root netem delay 500us slot 1ms
mount -t securityfs none /sys/kernel/security
echo integrity > /sys/kernel/security/lockdown
/wick agent --rate 499 --interval 1s --state-dir /host &
/net/ip netns exec client {packets} 192.0.2.2 100
cat > /settle <<'EOF'
idle() {{ read -r _ _ _ _ ticks _ < /proc/stat; echo $ticks; }}
for quiet in 1 2 3; do
  until was=$(idle); sleep 1; [ $(expr $(idle) - $was) -gt 90 ]; do :; done
done
EOF
. /settle
clocks() {{ read -r up _ < /proc/uptime; echo "@$1 $up $(idle)"; }}
from=$(date +%s); clocks before; sleep 1
/net/ip netns exec client {packets} 192.0.2.2 10000; . /settle
to=$(date +%s); clocks after; sleep 1
kill $!; wait $!
/wick get --state-dir /host --from $from --to $to -o /packets.folded

/wick record --rate 1999 -o /naps.folded -- {naps} 100

cat > /pod.sh <<'EOF'
/wick agent --rate 499 --interval 1s --state-dir /pod --exclude 'process=wick.*' 2> /pod.log &
until grep -qs sampling /pod.log; do sleep 0.1; done
{job} 20; sh /settle
for visit in added returned; do
  echo 1 > /sys/devices/system/cpu/cpu1/online; sleep 3
  taskset -p 2 $! > /dev/null; ln -s {job} /$visit; taskset 2 /$visit 200
  echo 0 > /sys/devices/system/cpu/cpu1/online
done
echo "@own_timers $(ls -l /proc/$!/fd | grep -c perf_event)"; kill $!; wait $!
EOF
unshare -p -f --mount-proc sh /pod.sh; cat /pod.log
/wick get --state-dir /pod -o /pod.folded

posing="env LD_PRELOAD={shim} FAKE_RELEASE=6.2.0-39-generic"
echo @vendor $($posing /wick record -o /x.folded -- {job} 50 2>&1)
echo confidentiality > /sys/kernel/security/lockdown; umount /sys/kernel/security
echo "@lockdown $(/wick record -- true 2>&1)"

for name in v2 v1 packets naps pod; do echo BEGIN $name; cat /$name.folded; echo END; done
"""


def run_hosts(machine, build, folder):
    files = files_with_wick(folder, machine.processor)
    folders = ":".join(str(files.source / each) for each in ("usr/sbin", "sbin"))
    for tool in ("ip", "tc"):
        files.add_program(shutil.which(tool, path=folders), f"net/{tool}")
    shutil.copytree(machine.modules, files.root / "modules")
    programs = Programs(build, files, machine.processor)
    tools = {
        "job": programs.c("job.c"),
        "outsider": programs.c("job.c", "-DWORK=outsider"),
        "packets": programs.c("packets.c"),
        "naps": programs.c("naps.c"),
        "shim": programs.c("fake_host.c", "-shared", "-fPIC"),
    }
    initrd = files.pack(SCRIPT.format(container=CONTAINER, **tools))
    console = boot(machine, initrd)
    initrd.unlink()
    (folder / "console").write_text(console)
    return Session(console)
