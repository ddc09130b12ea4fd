# Only other compiled modules can call this one; see staging.pxd.
