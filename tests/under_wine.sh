#!/usr/bin/env bash
# Runs Python for Windows under Wine, with this checkout installed: tests/under_wine.sh -m benchreg list
# It needs wine and micromamba. The first run downloads Python and the packages into BENCHREG_WINE.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
store=${BENCHREG_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/benchreg-wine}
pip=("${PYTHON:-python3}" -m pip --quiet --disable-pip-version-check)

for program in wine micromamba; do
  command -v "$program" >/dev/null || { echo "This needs $program, which is not installed." >&2; exit 2; }
done

install() {
  "${pip[@]}" install --upgrade --no-warn-conflicts --target "$store/base/Lib/site-packages" \
    --platform win_amd64 --python-version 3.11 --only-binary :all: "$@"
}

# Wine would otherwise offer to download .NET and a browser engine.
export WINEPREFIX=$store/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml='
unset PYTHONDONTWRITEBYTECODE
wheels=$(mktemp -d)
trap 'rm -rf "$wheels"' EXIT
{
  if [ ! -f "$store/base/python.exe" ]; then
    micromamba create --yes --quiet --prefix "$store/base" --platform win-64 --channel conda-forge python=3.11
  fi
  "${pip[@]}" wheel --no-deps --wheel-dir "$wheels" "$checkout"
  if cmp -s "$checkout/pyproject.toml" "$store/pyproject.toml"; then
    install --no-deps "$wheels"/*.whl
  else
    # pip reads markers as this machine's, so it misses colorama. Wine 8 lacks a function that NumPy 2 calls.
    install "$wheels"/*.whl pytest hypothesis colorama 'numpy<2'
    cp "$checkout/pyproject.toml" "$store"
  fi
} >&2

# Users work in a virtual environment, whose python.exe only starts the real one. Wine's Python wants pipes for streams.
python() { true | wine "$@" 2>&1 | cat; }
if [ ! -f "$store/venv/Scripts/python.exe" ]; then
  python "$store/base/python.exe" -m venv --without-pip --system-site-packages "Z:$store/venv"
fi
python "$store/venv/Scripts/python.exe" "$@"
