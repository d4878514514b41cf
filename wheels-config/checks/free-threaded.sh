# On a free-threaded Python, no module turns the GIL back on, and the tests pass.
source "$here/checks/common.sh"
build_distributions
light_env 3.14t python-freethreading=3.14
python=$cache/3.14t/bin/python

ADABOOST_C_BUILD=compiled once "$work/free-threaded" \
    "$python" -m pip install --no-deps --no-cache-dir --target "$work/free-threaded" "$sdist"
export PYTHONPATH=$work/free-threaded

"$python" -W error - <<'PYTHON'
import importlib, pathlib, sys, adaboost_c
site = pathlib.Path(adaboost_c.__file__).parents[1]
names = [".".join(path.relative_to(site).parts).partition(".cpython")[0] for path in site.rglob("*.so")]
for name in names:
    importlib.import_module(name)
assert names and not sys._is_gil_enabled()
print(f"The GIL is off after importing {len(names)} compiled modules")
PYTHON
run_tests "$python"
