# Other Pythons that recorded programs are tested under: those that pyenv has, and the newest.
[ -x .venv/python3.14/bin/python ] ||
    micromamba create -q -y -p .venv/python3.14 -c conda-forge python=3.14
ACCELSCOPE_OTHER_PYTHONS=$PWD/.venv/python3.14/bin/python
for python in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.{9,10,12,13}.*/bin/python; do
    [ ! -x "$python" ] || ACCELSCOPE_OTHER_PYTHONS="$ACCELSCOPE_OTHER_PYTHONS $python"
done
export ACCELSCOPE_OTHER_PYTHONS
