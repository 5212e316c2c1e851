#!/bin/sh
# Builds the release binary and prints its path.
set -eu
cd "$(dirname "$0")/.."

# git starts the binary for every hook, and a static one starts sooner.
set --
if [ "$(uname)" = Linux ] && [ -f "$(cc -print-file-name=libc.a)" ]; then
    set -- -C target-feature=+crt-static -C relocation-model=static
fi
cargo rustc --release --locked --bin guard-dispatch -- "$@" >&2
cd "${CARGO_TARGET_DIR:-target}/release"
echo "$PWD/guard-dispatch"
