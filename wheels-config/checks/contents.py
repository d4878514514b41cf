"""Compare the distributions with the repository: contents.py CLONE SDIST WHEEL PURE_WHEEL."""

import subprocess
import sys
import tarfile
from pathlib import Path
from zipfile import ZipFile

MOST_WHEEL_BYTES = 1_500_000

clone, sdist, wheel, pure_wheel = map(Path, sys.argv[1:])
tracked = set(subprocess.check_output(["git", "ls-files"], cwd=clone, text=True).splitlines())
package = {name for name in tracked if name.startswith("adaboost_c/")}
cython = {name for name in package if name.endswith((".pyx", ".pxi"))}
modules = {name.removesuffix("pyx") + "abi3.so" for name in cython if name.endswith(".pyx")}

with tarfile.open(sdist) as archive:
    found = {member.name.partition("/")[2] for member in archive if member.isfile()}
found = {name for name in found if ".egg-info/" not in name} - {"PKG-INFO", "setup.cfg"}
wanted = {name for name in tracked if not name.startswith(".")}
assert found == wanted, f"{sdist.name} lacks {wanted - found} and adds {found - wanted}"

for path, tag, compiled in ((wheel, "-cp311-abi3-", modules), (pure_wheel, "-py3-none-any", set())):
    with ZipFile(path) as archive:
        found = {name for name in archive.namelist() if ".dist-info/" not in name}
    wanted = (package - cython) | compiled
    assert found == wanted, f"{path.name} lacks {wanted - found} and adds {found - wanted}"
    assert tag in path.name, f"{path.name} should be tagged {tag}"
    print(f"{path.name}: {len(found)} files, {path.stat().st_size:,} bytes")
    assert path.stat().st_size < MOST_WHEEL_BYTES
