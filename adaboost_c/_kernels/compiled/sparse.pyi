# Only other compiled modules use this one: see sparse.pxd.
