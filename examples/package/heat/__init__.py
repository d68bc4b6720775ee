import functools

from heat import kernels

_program = functools.cache(kernels.load)


def diffuse(temperatures, steps=1):
    return _program().diffuse(steps, temperatures)
