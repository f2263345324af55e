#!/usr/bin/env bash
# Sourced by build-deb and build-rpm. It reads their arguments, builds the archive unless one is
# given, and unpacks it as $root/usr. It sets output, version, revision and processor.
# shellcheck disable=SC2034
set -euo pipefail
umask 022
packaging=$(cd "$(dirname "$0")" && pwd)
if (($# > 2)) || [[ ${1:-} == -* ]]; then
  echo "usage: $0 [FOLDER [ARCHIVE]]" >&2
  exit 2
fi
if ! command -v "${tool:?}" >/dev/null; then
  echo "$tool is missing. Run: sudo $packaging/install-deps ${dependencies:?}" >&2
  exit 1
fi
output=$(realpath -m "${1:-$packaging/../dist}")
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
archive=${2:-$("$packaging/build-portable" --output "$stage")}

tar -xzf "$archive" --no-same-owner -C "$stage"
top=$(basename "$stage"/wick-*-linux-*/)
IFS=- read -r _ version _ processor <<<"$top"
root=$stage/root
mkdir -p "$root" "$output"
mv "$stage/$top" "$root/usr"
rm "$root/usr/install"
sed -i 's|=/usr/local/bin/wick |=/usr/bin/wick |' "$root"/usr/lib/systemd/system/*

# A later build of one version has Debian's later fixes, so it must count as an upgrade.
SOURCE_DATE_EPOCH=$(stat -c %Y "$root/usr/bin/wick")
export SOURCE_DATE_EPOCH
revision=$(date -u -d "@$SOURCE_DATE_EPOCH" +%Y%m%d.%H%M%S)

quietly() {
  "$@" >"$stage/log" 2>&1 || { cat "$stage/log" >&2 && exit 1; }
}
