# Only other compiled modules use this one: see sorting.pxd.
