#!/bin/sh
# Builds guard-dispatch, installs it, guards a repo, and shows the guard at work in a throwaway repo.
set -eu

usage() {
    echo "Usage: $0 --mode managed|advisory [REPO]"
    echo "REPO defaults to the current folder. GUARD_DISPATCH_BIN_DIR chooses where the binary goes."
}

fail() {
    echo "install.sh: $1" >&2
    exit 2
}

mode=
repo=.
while [ $# -gt 0 ]; do
    case $1 in
    --mode)
        mode=${2:-}
        [ $# -lt 2 ] || shift
        ;;
    --mode=*) mode=${1#*=} ;;
    -h | --help) usage && exit ;;
    -*) fail "unknown option $1; $(usage)" ;;
    *) repo=$1 ;;
    esac
    shift
done
case $mode in
managed | advisory) ;;
*) fail "choose a mode: --mode managed stops mistakes, --mode advisory only warns" ;;
esac
git -C "$repo" rev-parse --git-dir >/dev/null || fail "$repo is not a git repository"

here=$(dirname "$0")
# A release tarball has the binary beside this script.
binary=$here/guard-dispatch
[ -f "$binary" ] || binary=$("$here/build.sh")

is_on_path() {
    case :$PATH: in *":$1:"*) ;; *) return 1 ;; esac
}

bin=$HOME/.local/bin
if ! is_on_path "$bin" && is_on_path "$HOME/.cargo/bin"; then
    bin=$HOME/.cargo/bin
fi
mkdir -p "${GUARD_DISPATCH_BIN_DIR:-$bin}"
bin=$(cd "${GUARD_DISPATCH_BIN_DIR:-$bin}" && pwd)
cp "$binary" "$bin/.guard-dispatch.new"
mv -f "$bin/.guard-dispatch.new" "$bin/guard-dispatch"
echo "Installed $bin/guard-dispatch"
(cd "$repo" && "$bin/guard-dispatch" install --mode "$mode")

# The trial has a home of its own, so it leaves nothing in the user's config or log.
trial=$(mktemp -d)
trap 'chmod -R u+w "$trial"; rm -rf "$trial"' EXIT
in_trial() {
    (cd "$trial" && env -i PATH="$PATH" HOME="$trial" GIT_CONFIG_NOSYSTEM=1 "$@" </dev/null 2>&1)
}
in_trial git init -q >/dev/null
in_trial "$bin/guard-dispatch" install --mode managed >/dev/null
echo KEY=1 >"$trial/.env"
in_trial git add .env
if said=$(in_trial git -c user.name=trial -c user.email=trial@example.org commit -m trial); then
    echo "install.sh: the guard let the trial commit through; run guard-dispatch doctor" >&2
    exit 1
fi
printf '\nIn a throwaway repo, managed mode stopped a commit of .env:\n\n'
printf '%s\n' "$said" | sed 's/^/    /'

is_on_path "$bin" || printf '\nAdd %s to your PATH, so that guard-dispatch approve can be run.\n' "$bin"
