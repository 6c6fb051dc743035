#!/bin/sh
# Usage: make_venv.sh FOLDER [PYTHON]
# Makes a virtual environment with pip, from PYTHON or the first Python on PATH that is new enough.
set -eu
folder=$1
candidates=${2:-python3 python3.14 python3.13 python3.12 python3.11 python}

fail() {
    echo "$1" >&2
    exit 2
}

python='' found=none
for candidate in $candidates; do
    version=$("$candidate" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || continue
    if [ "${version%.*}" -ge 3 ] && [ "${version#*.}" -ge 11 ]; then
        python=$candidate
        break
    fi
    [ "$found" != none ] || found="$version ($candidate)"
done
[ -n "$python" ] ||
    fail "Valhalla needs Python 3.11 or later; found $found. Install one, or name it: make PYTHON=/path/to/python"

if "$python" -c 'import ensurepip' 2>/dev/null; then
    exec "$python" -m venv "$folder"
fi
# Debian and Ubuntu ship ensurepip apart from Python. A pip outside the environment can stand in for it.
"$python" -m venv --without-pip "$folder"
"$python" -m pip --python "$folder/bin/python" install --quiet pip 2>/dev/null ||
    fail "Python $version has no ensurepip. On Debian or Ubuntu, run: sudo apt install python$version-venv"
