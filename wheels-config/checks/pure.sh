# The py3-none-any wheel passes the tests on the NumPy back end.
source "$here/checks/common.sh"
build_distributions
build_pure_wheel
unpack "$pure_wheel" "$work/pure-site"
light_env 3.13 python=3.13
backend=python PYTHONPATH=$work/pure-site run_tests "$cache/3.13/bin/python"
