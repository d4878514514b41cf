import os
import signal
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from adaboost_c import _kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and a test that interrupts a long fit would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Only a run that asks for the fallback may do without the extension.
FALLBACK_ONLY = os.environ.get("ADABOOST_C_BACKEND") == "python"


def on_backend(name):
    if name == "compiled":
        if FALLBACK_ONLY:
            pytest.skip("ADABOOST_C_BACKEND=python")
        import adaboost_c._kernels.compiled.cpu  # noqa: F401
    with _kernels.using(name):
        yield name


@pytest.fixture(params=["compiled", "python"])
def backend(request):
    """Run the test once on each back end."""
    yield from on_backend(request.param)


@pytest.fixture
def compiled():
    """Run the test on the compiled back end alone."""
    yield from on_backend("compiled")


@pytest.fixture
def each_kernel_set(compiled):
    """A generator function that switches to each vector level, widest first, then the fallback."""
    cpu = _kernels.cpu
    widest = cpu.simd()

    def switch():
        switched.close()
        for level in cpu.LEVELS[cpu.LEVELS.index(widest) :: -1]:
            cpu.allow_up_to(level)
            yield level
        yield switched.enter_context(_kernels.using("python"))

    with ExitStack() as switched:
        yield switch
    cpu.allow_up_to(widest)
