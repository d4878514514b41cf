# Only other compiled modules use this one: see gain.pxd.
