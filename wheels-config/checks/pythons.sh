# One abi3 wheel on several Pythons, the oldest with the oldest dependencies that we declare.
source "$here/checks/common.sh"
build_distributions
unpack "$wheel" "$work/site"

mapfile -t oldest < <("$tools/python" -c "
import tomllib
for name in tomllib.load(open('$clone/pyproject.toml', 'rb'))['project']['dependencies']:
    print(name.replace('>=', '=='))")
light_env 3.11 python=3.11 "${oldest[@]}"
light_env 3.12 python=3.12
light_env 3.13 python=3.13

status=0
for version in 3.11 3.12 3.13; do
    python=$cache/$version/bin/python
    echo "-- Python $version, NumPy $("$python" -c 'import numpy; print(numpy.__version__)')"
    PYTHONPATH=$work/site run_tests "$python" || status=1
done
exit $status
