#!/bin/sh
# Installs the Debian or Ubuntu packages of the named groups that are missing, and says which.
set -eu

as_root=
[ "$(id -u)" = 0 ] || as_root=sudo

# The package of a libclang that is recent enough: an installed one, or else one that is on offer.
libclang() {
    versions="19 20 21 18 17"
    for version in $versions; do
        [ ! -e "/usr/lib/llvm-$version/include/clang-c/Index.h" ] || return 0
    done
    command -v apt-get >/dev/null || { echo libclang-dev; return; }
    $as_root apt-get update -qq >&2
    for version in $versions; do
        ! apt-cache show "libclang-$version-dev" 2>/dev/null | grep -q ^Filename ||
            { echo "libclang-$version-dev"; return; }
    done
}

packages=
for group in "$@"; do
    case $group in
    library) more="build-essential cmake pkg-config libxxhash-dev librandom123-dev"
        # Any threaded build of OpenBLAS will do.
        pkg-config --exists openblas 2>/dev/null || more="$more libopenblas-openmp-dev" ;;
    tool) more=$(libclang) ;;
    examples) more="zlib1g-dev dataset-fashion-mnist liblbfgs-dev libcminpack-dev" ;;
    tests) more="libcmocka-dev tcc" ;;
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
$as_root apt-get update -qq
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
