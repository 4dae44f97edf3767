#!/bin/sh
# install.sh ROOT BUILD: programs build and run against an installed copy, in each way that we offer.
set -eu
root=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export COTAN_CACHE="$work/cache" PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig"

finds_the_line() { "$1" | tr -d '\n' | grep -E 'b: f32\[\] 2,.*w: f32\[1\] \[3\]'; }

cmake --install "$2" --prefix "$work/prefix" >/dev/null
# shellcheck disable=SC2046
cc -std=c11 -Wall -Wextra -Wpedantic -Werror "$root/examples/regression.c" -o "$work/shared" \
    $(pkg-config --cflags --libs cotan)
finds_the_line "$work/shared"
# shellcheck disable=SC2046
cc "$root/examples/regression.c" -o "$work/static" $(pkg-config --cflags cotan) \
    "$work/prefix/lib/libcotan.a" $(pkg-config --static --libs cotan)
finds_the_line "$work/static"

cmake -S "$root/tests/project/consumer" -B "$work/consumer" -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build "$work/consumer" >/dev/null
finds_the_line "$work/consumer/from_c"
finds_the_line "$work/consumer/from_cpp"

others=$({ nm -D --defined-only "$work/prefix/lib/libcotan.so"; nm -g --defined-only "$work/prefix/lib/libcotan.a"; } |
    awk 'NF == 3 && $3 !~ /^ct_/')
[ -z "$others" ] || { echo "The libraries export: $others"; exit 1; }
