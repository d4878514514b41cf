# Only other compiled modules use this one: see walking.pxd.
