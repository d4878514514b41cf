# Only other compiled modules use this one: see sweep.pxd.
