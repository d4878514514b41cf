# Only other compiled modules use this one: see window.pxd.
