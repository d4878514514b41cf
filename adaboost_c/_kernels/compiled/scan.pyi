# Only other compiled modules use this one: see scan.pxd.
