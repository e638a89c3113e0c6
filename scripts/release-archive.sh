#!/usr/bin/env bash
# Makes skillwire-VERSION-TARGET.tar.gz and its checksum in FOLDER (default: target), and prints the archive's path.
#   scripts/release-archive.sh [FOLDER]
# SKILLWIRE_BIN names a binary that is built already.
set -euo pipefail
folder=$(mkdir -p "${1:-$(dirname "$0")/../target}" && cd "$_" && pwd)
binary=${SKILLWIRE_BIN:+$(realpath "$SKILLWIRE_BIN")}
cd "$(dirname "$0")/.."

if [ -z "$binary" ]; then
    cargo build --profile dist --locked -p skillwire >&2
    binary=${CARGO_TARGET_DIR:-target}/dist/skillwire
fi
name=skillwire-$("$binary" --version | cut -d ' ' -f 2)-$(rustc --print host-tuple)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/$name/completions"
cp "$binary" "$stage/$name/skillwire"
cp -R ./*.md LICENSE-* config.example.yaml docs schemas "$stage/$name"
for pair in bash:skillwire.bash zsh:_skillwire fish:skillwire.fish powershell:_skillwire.ps1; do
    "$binary" completions "${pair%:*}" >"$stage/$name/completions/${pair#*:}"
done
tar -C "$stage" --owner=0 --group=0 --numeric-owner -czf "$folder/$name.tar.gz" "$name"
(cd "$folder" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$folder/$name.tar.gz"
