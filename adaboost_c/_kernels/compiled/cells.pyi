# Only other compiled modules use this one: see cells.pxd.
