"""Found only where the extension module of the same name wasn't built."""

raise ImportError(
    "adaboost_c's C API needs the compiled core, which this installation lacks. Install a wheel "
    "for this platform, or reinstall with a C compiler."
)
