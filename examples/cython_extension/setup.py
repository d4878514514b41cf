from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

import adaboost_c

extension = Extension(
    "cython_booster", ["cython_booster.pyx"], include_dirs=[adaboost_c.get_include()]
)
# Cython looks for capi.pxd on sys.path, where an editable install of adaboost_c isn't.
packages = Path(adaboost_c.__file__).parents[1]
setup(ext_modules=cythonize([extension], build_dir="build", include_path=[str(packages)]))
