"""Our additions to Futhark's runtime: the guard, the probe, and the splice that puts them in."""
