#!/bin/bash
# Usage: wine_python.sh ENVIRONMENT [ARGUMENT]...
# Runs the Python of a conda environment for Windows under Wine.
set -e
home=$(realpath "$1")
shift
export WINEPREFIX="$home/wine" WINEDEBUG=-all WINEPATH="Z:$home;Z:$home/Library/bin"
# Microsoft's C runtime comes before Wine's, which lacks functions that NumPy calls. Mono and Gecko are not needed.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml="
# Under Wine, Python cannot start with a file for its output, so it gets pipes.
exec wine "$home/python.exe" "$@" > >(cat) 2> >(cat >&2)
