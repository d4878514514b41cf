# Only other compiled modules use this one: see sides.pxd.
