# Debian's loader and headers, and conda-forge's newer loader where micromamba is installed.
apt-get install -y -qq --no-install-recommends libze1 libze-dev >/dev/null
if [ ! -d .venv/level-zero ] && command -v micromamba >/dev/null; then
    micromamba create -q -y -p "$PWD/.venv/level-zero" -c conda-forge level-zero
fi
if [ -d .venv/level-zero ]; then
    export ACCELSCOPE_LEVEL_ZERO="$PWD/.venv/level-zero/lib"
fi
