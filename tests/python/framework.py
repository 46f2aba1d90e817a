"""A few of PyTorch's habits, on the fake driver. The tests install it, as a framework would be."""

import ctypes
import time
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from functools import cache

driver = ctypes.CDLL("libcuda.so.1")
device = 0  # until the first call


class Image(ctypes.Structure):
    """As in tests/fake/control.h."""

    numbers = "registers", "shared", "local", "max_threads", "micros", "fault", "arguments"
    _fields_ = [("name", c_char_p), *((name, c_int) for name in numbers)]


@cache
def start():
    context, memory = c_void_p(), c_void_p()
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(byref(context), device)
    driver.cuCtxSetCurrent(context)
    driver.cuMemAlloc_v2(byref(memory), c_size_t(4))
    return context, memory


def enter_thread():
    driver.cuCtxSetCurrent(start()[0])


@cache
def _kernel(name, micros, fault=0):
    module, function = c_void_p(), c_void_p()
    start()
    image = Image(name.encode(), 32, 0, 0, 1024, micros, fault)
    driver.cuModuleLoadData(byref(module), byref(image))
    driver.cuModuleGetFunction(byref(function), module, name.encode())
    return function


def launch(name="work", micros=200, grid=8448, block=256, fault=0):
    return driver.cuLaunchKernel(
        _kernel(name, micros, fault), grid, 1, 1, block, 1, 1, 0, None, None, None
    )


def item():
    driver.cuMemcpyAsync(byref(c_int()), start()[1], c_size_t(4), None)
    driver.cuStreamSynchronize(None)


def synchronize():
    driver.cuCtxSynchronize()


def allocate_and_free():
    memory = c_void_p()
    start()
    driver.cuMemAlloc_v2(byref(memory), c_size_t(4))
    driver.cuMemFree_v2(memory)


def capture(launches):
    """Returns a function that replays them as a graph."""
    stream, graph, executable = c_void_p(), c_void_p(), c_void_p()
    kernel = _kernel("captured", 10)
    driver.cuStreamCreate(byref(stream), 1)
    driver.cuStreamBeginCapture_v2(stream, 0)
    for _ in range(launches):
        driver.cuLaunchKernel(kernel, 8448, 1, 1, 256, 1, 1, 0, stream, None, None)
    driver.cuStreamEndCapture(stream, byref(graph))
    driver.cuGraphInstantiateWithFlags(byref(executable), graph, ctypes.c_ulonglong(0))
    return lambda: driver.cuGraphLaunch(executable, stream)


def compute(seconds):
    """The host's own work."""
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass


def compile_and_launch(ptx, symbol, block):
    """As a JIT does, from memory."""
    module, function = c_void_p(), c_void_p()
    start()
    driver.cuModuleLoadFatBinary(byref(module), ptx)
    driver.cuModuleGetFunction(byref(function), module, symbol.encode())
    driver.fake_describe(function, 2000, 0)
    for _ in range(20):
        driver.cuLaunchKernel(function, 8448, 1, 1, *block, 1, 0, None, None, None)
    synchronize()
