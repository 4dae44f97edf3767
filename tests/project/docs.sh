#!/bin/sh
# docs.sh ROOT COMPILER: the manual's C for arrays compiles, and names only calls that exist.
set -eu
cd "$1"

pages="docs/arrays.md docs/transforms.md"
# shellcheck disable=SC2086
sed -n '/^```c$/,/^```$/{/^```/!p}' $pages |
    "$2" -std=c11 -Wall -Wextra -Werror -Wno-unused-function -include include/cotan.h -fsyntax-only -xc -
# shellcheck disable=SC2086
for name in $(grep -ohE '\b(ct|CT)_[a-zA-Z0-9_]+' README.md $pages src/ops/*.c | sort -u); do
    grep -qw "$name" include/cotan.h || { echo "cotan.h has no $name"; exit 1; }
done
