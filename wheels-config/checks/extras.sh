# The optional libraries: all at their newest, then the extras' at the oldest that we declare.
source "$here/checks/common.sh"
build_distributions
unpack "$wheel" "$work/site"

extras() {
    "$tools/python" -c "
import sys, tomllib
extras = tomllib.load(open('$clone/pyproject.toml', 'rb'))['project']['optional-dependencies']
print(*(name for extra in sys.argv[1:] for name in extras[extra]), sep='\n')" "$@"
}
mapfile -t newest < <(extras test)
mapfile -t oldest < <(extras plot onnx dask | sed 's/>=/==/')
light_env newest python=3.14 --upgrade "${newest[@]}"
light_env oldest python=3.11 "${oldest[@]}" "onnxruntime==1.23.*" "pandas<3" scikit-learn

export PYTHONPATH=$work/site
status=0
run_tests "$cache/newest/bin/python" || status=1
# That onnxruntime crashes if a regressor is given no rows.
for tests in tests/dask tests/export tests/test_plot.py; do
    PYTEST_ADDOPTS="-k 'not 0-median'" run_tests "$cache/oldest/bin/python" || status=1
done
exit $status
