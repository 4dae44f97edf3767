#!/bin/sh
# lint.sh BUILD JOBS
set -eu
build=$1 jobs=$2

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "Format"
sources '*.c' '*.h' '*.inc' '*.cpp' | xargs -0 clang-format --dry-run --Werror

# The default compiler's build is the one that the tests then use.
build_strictly() {
    cmake -S . -B "$@" --log-level=WARNING -DCOTAN_WERROR=ON -DCOTAN_TESTS=ON -DCOTAN_EXAMPLES=ON \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build "$1" --parallel "$jobs" >/dev/null
}
echo "Warnings"
build_strictly "$build"
build_strictly "$build/clang" -DCMAKE_C_COMPILER=clang

echo "clang-tidy"
# One file a process: clang-tidy 14 misjudges va_list in every file after its first.
sources '*.c' | xargs -0 -n 1 -P "$jobs" clang-tidy --quiet -p "$build/clang" \
    --extra-arg=-fno-caret-diagnostics

echo "Python"
scripts/python.sh "$build/linters" scripts/linters.txt
"$build/linters/bin/ruff" format --check
"$build/linters/bin/ruff" check
sources '*.py' | xargs -0 "$build/linters/bin/mypy"
