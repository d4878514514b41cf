# Only other compiled modules use this one: see order.pxd.
