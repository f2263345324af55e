"""A NumPy job, most of whose time passes in native code that has released the GIL."""

import numpy

random = numpy.random.default_rng(1)


def correlate(table):
    return table.T @ table


def scale(table):
    return numpy.exp(numpy.sin(table))


def step():
    table = random.normal(size=(1500, 300))
    numpy.linalg.eigh(correlate(scale(table)))
    numpy.sort(table, axis=0)
    numpy.fft.rfft(table, axis=0)


print("ready", flush=True)
while True:
    step()
