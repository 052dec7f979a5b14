# The oldest and newest Pythons that recorded programs are tested under. They hold no packages.
for version in 3.9 3.14; do
    [ -x .venv/python$version/bin/python ] ||
        micromamba create -q -y -p .venv/python$version -c conda-forge python=$version
done
export ACCELSCOPE_OTHER_PYTHONS="$PWD/.venv/python3.9/bin/python $PWD/.venv/python3.14/bin/python"
