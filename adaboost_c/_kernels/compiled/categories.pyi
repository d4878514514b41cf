# Only other compiled modules use this one: see categories.pxd.
