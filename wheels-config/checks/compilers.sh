# The C compiles without warnings for every platform. Needs gcc, clang and aarch64-linux-gnu-gcc.
source "$here/checks/common.sh"
source "$here/checks/compile.sh"
foreign_python win-64
foreign_python osx-arm64
build_aarch64

native=-I$("$tools/python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
zig="$tools/python -m ziglang cc -fno-sanitize=undefined -target"
# Clang finds its warnings before it optimises, so only gcc is worth the time that takes.
build() { once "$work/$1" compile_all "$work/$1" "${@:2}"; }
build gcc gcc "$native"
build clang clang "$native" -O0 -Wvla -Wpointer-arith # MSVC has neither.
build musl "$zig x86_64-linux-musl" "$native" -O0 -c
build windows "$zig x86_64-windows-gnu" -I"$cache/python-win-64/include" -O0 -c -DMS_WIN64
build windows-arm64 "$zig aarch64-windows-gnu" -I"$cache/python-win-64/include" -O0 -c -DMS_WIN64
build macos "$zig aarch64-macos" -I"$cache/python-osx-arm64/include/python3.11" -O0 -c

# There is no MSVC to run. Instead, look at what its preprocessor would keep of our own C.
mkdir -p headers
for header in $(git -C "$clone" ls-files 'adaboost_c/*.h'); do
    sed '/# *include *</d' "$clone/$header" >"headers/${header##*/}"
done
for machine in _M_X64 _M_ARM64; do
    for header in headers/*.h; do
        cpp -undef -P -nostdinc -D_MSC_VER=1940 -D"$machine" "$header" >preprocessed.txt
        if grep -E '__(attribute__|builtin_|asm__|int128|typeof__|restrict__)' preprocessed.txt; then
            fail "MSVC would see GNU C in $header"
        fi
    done
done
echo "Every target compiles without a warning"
