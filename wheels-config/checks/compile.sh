# For the checks that drive a C compiler themselves.

# setup.py runs Cython, so that the directives are the real ones; its compiler does nothing.
translate() (
    git clone --quiet "$clone" "$work/translated" && cd "$work/translated" &&
        CC=true LDSHARED=true ADABOOST_C_BUILD=compiled "$tools/python" setup.py build_ext &&
        "$tools/python" -c 'import setup; print(*setup.FLAGS)' >flags
)

# compile_all OUTPUT "COMPILER" [FLAG...]: build each module under OUTPUT; a warning is an error.
compile_all() (
    output=$1
    cd "$work/translated" || exit
    read -ra command <<<"$2 $(<flags)"
    command+=(-shared -fPIC -Wall -Wextra -Werror -DNDEBUG -DPy_LIMITED_API=0x030B0000)
    status=0
    for source in $(git ls-files 'adaboost_c/*.pyx'); do
        module=${source%.pyx}
        mkdir -p "$output/$(dirname "$module")"
        "${command[@]}" -Iadaboost_c/_kernels/compiled -Iadaboost_c/include \
            "build/$module.c" -o "$output/$module.abi3.so" "${@:3}" || status=1
    done
    exit $status
)

build_aarch64() {
    foreign_python linux-aarch64
    once "$work/aarch64" compile_all "$work/aarch64" aarch64-linux-gnu-gcc \
        -I"$cache/python-linux-aarch64/include/python3.11" -lm
}

once "$work/translated" translate
