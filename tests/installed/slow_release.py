"""What packaging/release writes, and its archive for arm64 in a guest."""

import json
import re
import shutil
import tarfile

import pytest

from contract.client import unique_service
from e2e.builds import Builds
from e2e.rig import Profile, wait_for
from guests.archive import Archive
from guests.boot import ARM64_CPU, FileSystem
from installed.machines import output, packaged, unpacked
from installed.named_server import NAME

PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64"}
MODULES = ["virtio", "virtio_ring", "virtio_mmio", "failover", "net_failover", "virtio_net"]
# The guest's only way out, which QEMU joins to the server on loopback.
ADDRESS = "10.0.2.100"
SCRIPT = """
for module in {modules}; do insmod /modules/$module.ko; done
ip link set lo up; ip link set eth0 up; ip address add 10.0.2.15/24 dev eth0
echo '{address} {name}' >/etc/hosts
export WICK_SERVER=https://{name}
/opt/*/bin/wick agent --service={service} --rate=99 -- /checkout 3000
/opt/*/bin/wick serve --listen=127.0.0.1:8080 &
for attempt in $(seq 30); do
  sleep 2
  wget -q -O /tmp/answer 'http://127.0.0.1:8080/api/v1/profile?service={service}' && break
done
echo "@answer $(tr -d '\\n' </tmp/answer)"
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return packaged("release", tmp_path_factory.mktemp("release") / "files").parent


def one(folder, pattern):
    [file] = folder.glob(pattern)
    return file


def test_every_file_has_its_checksum(release):
    checked = output("sha256sum", "--check", "SHA256SUMS", cwd=release).splitlines()
    assert len(checked) == len(list(release.iterdir())) - 1 == 9


@pytest.mark.parametrize("processor", PROCESSORS)
def test_every_package_holds_the_archives_program(release, processor, tmp_path):
    program = unpacked(one(release, f"*-linux-{processor}.tar.gz"), tmp_path / "top") / "bin/wick"
    deb = one(release, f"*_{PROCESSORS[processor]}.deb")
    output("dpkg-deb", "--extract", deb, tmp_path / "deb")
    output("lintian", "--fail-on=error,warning", deb)
    rpm = one(release, f"*.{processor}.rpm")
    assert output("rpm", "--query", "--queryformat=%{ARCH}", rpm) == processor
    output("sh", "-c", f"rpm2cpio {rpm} | cpio -id -D {tmp_path}/rpm")
    with tarfile.open(one(release, f"*-image-{processor}.tar.gz")) as image:
        [manifest] = json.load(image.extractfile("manifest.json"))
        settings = json.load(image.extractfile(manifest["Config"]))
        [layer] = manifest["Layers"]
        tarfile.open(fileobj=image.extractfile(layer)).extractall(tmp_path / "image")
    assert settings["architecture"] == PROCESSORS[processor]
    assert settings["config"]["Entrypoint"] == ["/usr/bin/wick"]
    assert (tmp_path / "image/tmp").stat().st_mode & 0o7777 == 0o1777
    for kind in ("deb", "rpm", "image"):
        output("cmp", program, tmp_path / kind / "usr/bin/wick")

    sources = output("tar", "-tf", one(release, "*-sources.tar"))
    assert "/wick/packaging/build-portable" in sources
    listed = (program.parents[1] / "share/doc/wick/licences/libraries").read_text()
    lesser = re.findall(r"Source: (\S+) \((?:\d+:)?(\S+)\)\nLicense: LGPL", listed)
    assert lesser and all(f"/libraries/{name}_{version}.dsc" in sources for name, version in lesser)


def test_the_main_job_on_arm64(release, server, pyroscope, tmp_path):
    debian, parts = Archive(tmp_path / "apt", "bookworm", "arm64"), tmp_path / "parts"
    kernel = debian.first_dependency("linux-image-cloud-arm64")
    debian.unpack([kernel], parts, only=["./boot/vmlinuz-*", "*/virtio*.ko", "*failover.ko"])
    debian.unpack(["busybox-static"], parts)

    files = FileSystem(tmp_path, "arm64")
    unpacked(one(release, "*-linux-aarch64.tar.gz"), files.root / "opt")
    files.add(parts / "bin/busybox", "bin/busybox")
    files.add(server.authority, "etc/pki/tls/certs/ca-bundle.crt")
    for module in MODULES:
        files.add(one(parts, f"**/{module}.ko"), f"modules/{module}.ko")
    job = ("job.c", "-DWORK=checkout", "-static")
    files.add(Builds(tmp_path).native(*job, compiler="aarch64-linux-gnu-gcc"), "checkout")
    service = unique_service()
    script = SCRIPT.format(modules=" ".join(MODULES), address=ADDRESS, name=NAME, service=service)

    busybox = shutil.which(
        "busybox", path="/var/cache/wick-tests/bin:/var/cache/wick-tests/usr/bin"
    )
    forward = f"guestfwd=tcp:{ADDRESS}:443-cmd:{busybox} nc 127.0.0.1 {server.port}"
    console = output(
        *f"qemu-system-aarch64 -M virt -cpu {ARM64_CPU} -m 1024 -nographic -no-reboot".split(),
        *("-netdev", f"user,id=net,restrict=on,{forward}"),
        *("-device", "virtio-net-device,netdev=net"),
        *("-kernel", one(parts, "boot/vmlinuz-*"), "-initrd", files.pack(script)),
        *("-append", "console=ttyAMA0 loglevel=1 panic=-1 cryptomgr.notests"),
    )
    print(console[:3000])
    assert json.loads(re.search("@answer (.*)", console)[1])["data"]["top"][0]["name"] == "checkout"
    wait_for(lambda: pyroscope.stacks(service), "the push to show")
    # An emulator spends a good share of the samples on starting the program.
    working = Profile(pyroscope.stacks(service)).where(lambda stack: "checkout" in stack[1:])
    working.require(0.9, "_start", "...", "main", "run", "checkout")
