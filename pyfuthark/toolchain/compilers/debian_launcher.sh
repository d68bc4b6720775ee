#!/bin/sh
# Runs the unpacked Futhark through its own suite's loader: the system's libc is too old for it.
root="${0%/*}/root"
for loader in "$root"/usr/lib/*/ld-linux*.so.*; do
    exec "$loader" --library-path "${loader%/*}" "$root/usr/bin/futhark" "$@"
done
