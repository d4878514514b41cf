from setuptools import Extension, setup

import adaboost_c

setup(ext_modules=[Extension("c_scorer", ["c_scorer.c"], include_dirs=[adaboost_c.get_include()])])
