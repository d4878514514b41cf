# Only other compiled modules use this one: see layout.pxd.
