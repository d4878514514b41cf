# The kernel tests on processors that this machine isn't. Needs qemu-user and aarch64-linux-gnu-gcc.
source "$here/checks/common.sh"
source "$here/checks/compile.sh"
build_distributions
unpack "$wheel" "$work/site"
tests=tests/kernels
# Emulation is slow, and teaches nothing about the NumPy back end.
export PYTEST_ADDOPTS="-k 'not python'"

# test_on SIMD EMULATOR_AND_PYTHON...
test_on() {
    echo "-- ${*:2}"
    "${@:2}" -c "import adaboost_c; assert adaboost_c.build_info()['simd'] == '$1'"
    run_tests "${@:2}"
}

light_env 3.13 python=3.13
PYTHONPATH=$work/site test_on baseline qemu-x86_64 -cpu Nehalem "$cache/3.13/bin/python"

build_aarch64
cp --recursive --no-clobber site/adaboost_c aarch64/
once "$cache/light-aarch64" "$tools/pip" install --target "$cache/light-aarch64" --only-binary :all: \
    --python-version 3.11 --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "${light[@]}"
PYTHONPATH=$work/aarch64:$cache/light-aarch64 test_on neon \
    qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu "$cache/python-linux-aarch64/bin/python"
