# Shared by the checks. Each function makes its result once, and then finds it in the cache.
set -euo pipefail
unset PYTHONPATH ADABOOST_C_BACKEND ADABOOST_C_BUILD ADABOOST_C_SIMD

cache=${XDG_CACHE_HOME:-$HOME/.cache}/adaboost_c-checks
work=$cache/builds/${commit:?run this through wheels-config/check}
clone=$work/clone
tools=$cache/tools/bin
# What a wheel's tests have under cibuildwheel; tests that need more skip.
light=(numpy narwhals tqdm pytest hypothesis)

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# once FOLDER COMMAND...: run a command that fills FOLDER, unless it has done so before.
once() {
    local folder=$1
    shift
    [ ! -e "$folder.done" ] || return 0
    rm -rf "$folder"
    mkdir -p "$(dirname "$folder")"
    echo "Making $folder (log in $folder.log)"
    "$@" >"$folder.log" 2>&1 || { tail -n 40 "$folder.log" && fail "$*"; }
    touch "$folder.done"
}

# conda_env NAME MICROMAMBA_ARGUMENTS...
conda_env() {
    once "$cache/$1" micromamba create --yes --prefix "$cache/$1" --channel conda-forge "${@:2}"
}

# light_env NAME CONDA_PACKAGE [REQUIREMENT...]: a Python from conda-forge with the light set.
light_env() {
    conda_env "$1" "$2" pip
    "$cache/$1/bin/python" -m pip install --quiet --root-user-action=ignore "${light[@]}" "${@:3}"
}

# A Python for another platform, named as conda does: its headers, or to run under qemu.
foreign_python() {
    CONDA_OVERRIDE_GLIBC=2.28 CONDA_OVERRIDE_OSX=11.0 CONDA_OVERRIDE_WIN=10 \
        conda_env "python-$1" --platform "$1" python=3.11
}

# The sdist, and the abi3 wheel built from it; sets $sdist and $wheel.
build_distributions() {
    ADABOOST_C_BUILD=compiled once "$work/dist" "$tools/python" -m build "$clone" -o "$work/dist"
    sdist=$(echo "$work"/dist/*.tar.gz)
    wheel=$(echo "$work"/dist/*.whl)
}

# unpack WHEEL FOLDER: as installing does, for use through PYTHONPATH.
unpack() {
    once "$2" "$tools/python" -m zipfile --extract "$1" "$2"
}

# The files that cibuildwheel hands to the tests, so that a gap in its list shows here.
copy_test_sources() (
    mkdir "$work/test-sources" && cd "$clone" && "$tools/python" -c "
import tomllib
config = tomllib.load(open('wheels-config/cibuildwheel.toml', 'rb'))
print(*config['tool']['cibuildwheel']['test-sources'])" | xargs cp -r --parents -t "$work/test-sources"
)

# run_tests PYTHON_COMMAND...: pytest on what that Python has installed; $tests narrows it.
run_tests() (
    once "$work/test-sources" copy_test_sources
    cd "$work/test-sources" &&
        ADABOOST_C_BACKEND=${backend:-compiled} "$@" -P -m pytest -q "${tests:-tests}"
)

# Builds a py3-none-any wheel from the sdist; sets $pure_wheel.
build_pure_wheel() {
    ADABOOST_C_BUILD=python once "$work/pure" \
        "$tools/pip" wheel --no-deps --no-cache-dir --wheel-dir "$work/pure" "$sdist"
    pure_wheel=$(echo "$work"/pure/*.whl)
}

check_out() {
    git clone --quiet "${here:?}/.." "$clone" && git -C "$clone" checkout --quiet "$commit"
}

once "$clone" check_out
once "$cache/tools" python3 -m venv "$cache/tools"
"$tools/pip" install --quiet --requirement "$here/tools.txt"
cd "$work"
