#!/bin/sh
# Installs the Debian or Ubuntu packages of the named groups that are missing, and says which.
set -eu

packages=
for group in "$@"; do
    case $group in
    library) more="build-essential cmake pkg-config libxxhash-dev librandom123-dev"
        # Any threaded build of OpenBLAS will do.
        pkg-config --exists openblas 2>/dev/null || more="$more libopenblas-openmp-dev" ;;
    examples) more="zlib1g-dev dataset-fashion-mnist" ;;
    tests) more="libcmocka-dev" ;;
    python) more="python3-venv" ;;
    lint) more="clang clang-format clang-tidy libomp-dev git" ;;
    *) echo "packages.sh: there is no group $group" >&2; exit 2 ;;
    esac
    packages="$packages $more"
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of:$packages"
    exit 0
fi

missing=
for package in $packages; do
    [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
