"""Whether a program gives the right results here: on several thread counts, against `futhark c`."""
