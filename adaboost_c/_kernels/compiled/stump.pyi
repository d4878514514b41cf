# Only other compiled modules use this one: see stump.pxd.
