"""The guest's kernel and its root disk, made once from Debian's and conda-forge's packages."""

import pathlib
import shutil
import tempfile

from e2e.runtimes import program
from guests.archive import Archive
from guests.machines import ROOT
from installed.machines import SLIM, apt_settings, output

CACHE = ROOT / "kubelet"
KERNEL, DISK = CACHE / "vmlinuz", CACHE / "root.ext4"
PACKAGES = (
    "apparmor containernetworking-plugins dnsmasq-base etcd-server iproute2 kmod procps "
    "python3-protobuf python3-pytest python3-yaml systemd"
).split()
KUBERNETES = "kube-apiserver kube-controller-manager kube-scheduler kubectl kubelet".split()
# By the release of Debian that has it. They differ in what they write down about a container.
CONTAINERD = {"1.6": "bookworm", "1.7": "trixie", "2": "forky"}

# The second disk is a tar archive of all that changes from run to run. It is of another kind than
# the root, because Linux numbers NVMe disks in no fixed order.
UNIT = """[Unit]
After=basic.target
Wants=basic.target
[Service]
ExecStartPre=modprobe -a virtio_pci virtio_blk
ExecStartPre=tar -xf /dev/vda -C / --keep-directory-symlink --touch
ExecStart=sh /opt/start
ExecStopPost=sh -c 'echo b > /proc/sysrq-trigger'
StandardInput=tty
TTYPath=/dev/ttyS0
TimeoutStartSec=infinity
"""


def make_root():
    if DISK.exists():
        return
    print("Making the guest's disk", flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as name:
        scratch = pathlib.Path(name)
        root, archive = scratch / "root", Archive(scratch / "apt", "trixie", "amd64")
        (scratch / "apt.conf").write_text(apt_settings())
        options = [f"--aptopt={scratch}/apt.conf", *(f"--dpkgopt={each}" for each in SLIM)]
        options += ["--variant=essential", f"--include={','.join(PACKAGES)}"]
        sources = archive.folder / "sources.list"
        output("unshare", "--mount", "mmdebstrap", *options, "trixie", root, sources, timeout=None)
        # Installing it would build an initramfs, which it boots without.
        kernel = archive.first_dependency("linux-image-cloud-amd64")
        archive.unpack([kernel], root)
        output("chroot", root, "depmod", next(root.glob("lib/modules/*")).name)
        next(root.glob("boot/vmlinuz-*")).rename(KERNEL)
        for each in KUBERNETES:
            shutil.copy(program("kubernetes", each), root / "usr/bin")
        (root / "etc/systemd/system/guest.service").write_text(UNIT)
        output("mkfs.ext4", "-q", "-d", root, scratch / "disk", "6G")
        (scratch / "disk").rename(DISK)


def runtime_files(version):
    """A tree with containerd and its runc."""
    tree = CACHE / f"containerd-{version}"
    if not tree.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as name:
            scratch = pathlib.Path(name)
            archive = Archive(scratch / "apt", CONTAINERD[version], "amd64")
            archive.unpack(["containerd", "runc"], scratch / "tree", only=["./usr/*bin/*"])
            (scratch / "tree").rename(tree)
    return tree
