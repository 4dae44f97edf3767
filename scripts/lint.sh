#!/bin/sh
# lint.sh BUILD JOBS
set -eu
build=$1 jobs=$2

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

echo "Format"
sources '*.c' '*.h' '*.inc' '*.cpp' | xargs -0 clang-format --dry-run --Werror

for compiler in gcc clang; do
    echo "Warnings, by $compiler"
    cmake -S . -B "$build/$compiler" --log-level=WARNING -DCMAKE_C_COMPILER=$compiler \
        -DCOTAN_WERROR=ON -DCOTAN_TESTS=ON -DCOTAN_EXAMPLES=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    cmake --build "$build/$compiler" --parallel "$jobs" >/dev/null
done

echo "clang-tidy"
sources '*.c' | xargs -0 -n 4 -P "$jobs" clang-tidy --quiet -p "$build/clang" \
    --extra-arg=-fno-caret-diagnostics

echo "Python"
scripts/python.sh "$build/linters" scripts/linters.txt
"$build/linters/bin/ruff" format --check
"$build/linters/bin/ruff" check
sources '*.py' | xargs -0 "$build/linters/bin/mypy"
