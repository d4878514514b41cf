# Only other compiled modules use this one: see rounded.pxd.
