# Only other compiled modules use this one: see refine.pxd.
