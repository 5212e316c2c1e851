#!/bin/sh
# Builds the release tarball for this platform and prints its path.
set -eu
cd "$(dirname "$0")/.."

binary=$(install/build.sh)
name=guard-dispatch-$("$binary" --version | cut -d' ' -f2)-$(rustc -vV | sed -n 's/^host: //p')
dist=$(dirname "$binary")/dist
rm -rf "${dist:?}/$name"
mkdir -p "$dist/$name/completions"

cp -R "$binary" install/install.sh README.md CHANGELOG.md LICENSE docs shims "$dist/$name"
"$binary" man "$dist/$name/man"
for shell in bash zsh fish; do
    "$binary" completions $shell >"$dist/$name/completions/guard-dispatch.$shell"
done
tar -czf "$dist/$name.tar.gz" -C "$dist" "$name"
echo "$dist/$name.tar.gz"
