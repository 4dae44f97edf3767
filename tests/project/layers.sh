#!/bin/sh
# layers.sh ROOT: each folder of src includes only itself and those above it in the architecture page.
set -eu
cd "$1/src"

allowed=
status=0
for folder in $(sed -n 's/^| `\([a-z]*\)` |.*/\1/p' ../docs/architecture.md); do
    allowed="$allowed|$folder"
    if grep -rn '^#include "[a-z]*/' "$folder" | grep -Ev "#include \"(${allowed#|})/"; then
        status=1
    fi
done
for folder in */; do
    case "$allowed|" in
    *"|${folder%/}|"*) ;;
    *) echo "docs/architecture.md does not list $folder"; status=1 ;;
    esac
done
exit $status
