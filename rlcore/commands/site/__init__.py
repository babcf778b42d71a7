"""`rlcore export site`: notebooks as a static website, on which the labs work."""
