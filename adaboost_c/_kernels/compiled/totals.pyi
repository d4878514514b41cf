# Only other compiled modules use this one: see totals.pxd.
