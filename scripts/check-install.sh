#!/usr/bin/env bash
# Tries each way to install from outside the checkout. `cargo install` takes the last commit, and both take minutes.
#   scripts/check-install.sh [archive] [cargo]
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
(($#)) || set -- archive cargo

for way in "$@"; do
    case $way in
    archive)
        archive=$("$repository/scripts/release-archive.sh" "$outside")
        (cd "$outside" && sha256sum --check --quiet "$archive.sha256" && tar -xzf "$archive")
        binary=${archive%.tar.gz}/skillwire
        bash -n "${archive%.tar.gz}/completions/skillwire.bash"
        ;;
    cargo)
        (cd "$outside" && env -u SKILLWIRE_PAGE_DIR cargo install --locked --git "file://$repository" --root . skillwire)
        binary=$outside/bin/skillwire
        ;;
    *)
        echo "There is no way to install named $way. Name archive or cargo." >&2
        exit 2
        ;;
    esac
    "$repository/scripts/try-binary.py" "$binary"
done
