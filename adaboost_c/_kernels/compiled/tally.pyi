# Only other compiled modules use this one: see tally.pxd.
