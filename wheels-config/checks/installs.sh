# Each way to install, into a clean environment, then the quickstart from outside the checkout.
source "$here/checks/common.sh"
build_distributions
build_pure_wheel

# scikit-learn ships the quickstart's data.
once "$cache/quickstart-needs" "$tools/pip" install --target "$cache/quickstart-needs" scikit-learn
mkdir -p outside
cp "$clone/examples/quickstart.py" outside/
cd outside

# try_install BACKEND WARNINGS REQUIREMENT
try_install() {
    echo "-- $3${CC:+ with CC=$CC}"
    python3 -m venv --clear venv
    venv/bin/pip install --quiet --no-cache-dir "$3"
    venv/bin/python -W ignore -c "
import adaboost_c, importlib.metadata as metadata
assert adaboost_c.build_info()['backend'] == '$1'
assert ('py3-none-any' in metadata.distribution('adaboost_c').read_text('WHEEL')) == ('$1' == 'python')"
    PYTHONPATH=$cache/quickstart-needs venv/bin/python quickstart.py 2>stderr.txt ||
        fail "$(<stderr.txt)"
    [ "$(grep --count "compiled core can't be loaded" stderr.txt)" = "$2" ] ||
        fail "expected $2 warnings about the back end, not: $(<stderr.txt)"
}

try_install compiled 0 "$wheel"
try_install compiled 0 "git+file://$clone@$commit"
try_install python 1 "$pure_wheel"
CC=false try_install python 1 "$sdist"

# A compiler that builds all but one module must leave none behind.
cat >fails-midway <<'SH'
#!/bin/sh
case "$*" in *compiled/cpu.c*) exit 1 ;; esac
exec cc "$@"
SH
chmod +x fails-midway
CC=$PWD/fails-midway try_install python 1 "$sdist"
[ -z "$(find venv -path '*/adaboost_c/*.so')" ] || fail "a failed build left modules behind"

echo "-- CC=false under cibuildwheel"
if CC=false CIBUILDWHEEL=1 venv/bin/pip wheel --no-deps --no-cache-dir "$sdist" >log.txt 2>&1; then
    fail "a failed compile made a wheel under cibuildwheel"
fi
grep "error: .*false" log.txt
