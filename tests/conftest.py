import os
import signal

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


def switch_to(name, monkeypatch):
    if name == "compiled":
        if FALLBACK_ONLY:
            pytest.skip("ADABOOST_C_BACKEND=python")
        import adaboost_c._kernels.compiled.cpu  # noqa: F401
    monkeypatch.setattr(_kernels, "backend", name)


@pytest.fixture(params=["compiled", "python"])
def backend(request, monkeypatch):
    """Run the test once on each back end."""
    switch_to(request.param, monkeypatch)
    return request.param


@pytest.fixture
def compiled(monkeypatch):
    """Run the test on the compiled back end alone."""
    switch_to("compiled", monkeypatch)


@pytest.fixture
def each_kernel_set(compiled, monkeypatch):
    """A generator function that switches to each vector level, widest first, then the fallback."""
    cpu = _kernels.cpu
    widest = cpu.simd()

    def switch():
        monkeypatch.setattr(_kernels, "backend", "compiled")
        for level in cpu.LEVELS[cpu.LEVELS.index(widest) :: -1]:
            cpu.allow_up_to(level)
            yield level
        monkeypatch.setattr(_kernels, "backend", "python")
        yield "python"

    yield switch
    cpu.allow_up_to(widest)
