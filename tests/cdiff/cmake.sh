#!/bin/sh
# cmake.sh BUILD: an installed cotan_diff() differentiates again when a header changes.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/prefix" >/dev/null
mkdir -p "$work/my project/include"
cd "$work/my project"

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(cotan REQUIRED)
add_executable(user main.c)
target_include_directories(user PRIVATE include)
target_compile_definitions(user PRIVATE SCALE=10)
cotan_diff(user slope SOURCES f.c OPTIONS --fn f --reverse --dup x)
END
printf '#include "factor.h"\ndouble f(double x) { return SCALE * FACTOR * x; }\n' >f.c
printf '#include "slope.h"\nint main(void) { double d = 0; f_rev(1, &d, 1); return (int)d; }\n' >main.c

cmake -S . -B build -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
for factor in 2 3; do
    echo "#define FACTOR $factor" >include/factor.h
    cmake --build build >/dev/null
    slope=0
    build/user || slope=$?
    [ "$slope" = "${factor}0" ] || { echo "The slope is $slope, not ${factor}0."; exit 1; }
done
