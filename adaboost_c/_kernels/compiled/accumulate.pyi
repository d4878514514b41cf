# Only other compiled modules use this one: see accumulate.pxd.
