# Only other compiled modules use this one: see targets.pxd.
