#!/bin/sh
# python.sh FOLDER REQUIREMENTS: keeps a virtual environment there that meets the requirements.
set -eu

cmp -s "$2" "$1/requirements.txt" && exit 0
echo "Installing into $1: $(grep -v '^#' "$2" | tr '\n' ' ')"
[ -x "$1/bin/pip" ] || python3 -m venv "$1"
"$1/bin/python" -m pip install --quiet --requirement "$2"
cp "$2" "$1/requirements.txt"
