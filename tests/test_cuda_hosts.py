"""A CUDA module on the shim, called from C, C++ and Python: values, streams and lifetimes."""

import ctypes
import gc
import pickle
import re
import shutil
import subprocess
import sys
import threading
import types
import weakref
from functools import partial
from pathlib import Path

import emulated_arrays
import kiln
import numpy as np
import pytest
from emulated_arrays import Array, CuPyArray, LegacyArray, Shim, TorchTensor, capsule_function
from kiln import _frameworks

TESTS = Path(__file__).resolve().parent
SOURCE = TESTS / "hosts/cuda/gpu.k"
LAUNCH_FAILURE = 719
IS_COPIED = 2  # among DLPack's flags


def raises(kind, text):
    return pytest.raises(kind, match=re.escape(text))


def exported(result, **request):
    """The first words of its DLManagedTensorVersioned."""
    capsule = result.__dlpack__(max_version=(1, 0), **request)
    address = capsule_function("GetPointer")(capsule, b"dltensor_versioned")
    names = ["version", "context", "deleter", "flags", "data"]
    return dict(zip(names, (ctypes.c_uint64 * len(names)).from_address(address), strict=True))


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hosts")


@pytest.fixture(scope="module")
def compile_for_shim(kiln_bin, folder):
    flags = run(kiln_bin, "config", "--cflags", "--libs").split()
    compiler = ["c++", "-std=c++20", "-Wall", "-Wextra", "-Werror", f"-I{TESTS}/cuda/shim", "-I."]
    return lambda *arguments: run(*compiler, *arguments, *flags, cwd=folder)


@pytest.fixture(scope="module")
def library(kiln_bin, folder, compile_for_shim):
    run(kiln_bin, "build", SOURCE, "--emit=cuda", "-o", "gpu.cu", "--header", "gpu.h", cwd=folder)
    compile_for_shim("-shared", "-fPIC", "-o", "libgpu.so", "-x", "c++", "gpu.cu")
    return folder / "libgpu.so"


@pytest.fixture(scope="module")
def cpu_library(kiln_bin, folder):
    shutil.copy(SOURCE, folder / "cpu.k")
    options = ["--emit=shared", "-o", "libcpu.so", "--header", "cpu.h"]
    run(kiln_bin, "build", "cpu.k", *options, cwd=folder)
    return folder / "libcpu.so"


@pytest.fixture(scope="module")
def m(library):
    module = kiln.load(library, device="cuda")
    module.ramp(1)  # the first call waits for the GPU
    return module


@pytest.fixture
def shim(m, library):
    """Whatever a test allocates must have been freed by its end."""
    controls = Shim(library)
    gc.collect()
    before = controls.live_allocations()
    controls.steps()
    yield controls
    gc.collect()
    assert controls.live_allocations() == before


@pytest.fixture
def array(shim):
    return partial(Array, shim)


@pytest.fixture(autouse=True)
def forget_libraries():
    yield
    _frameworks.framework_of.cache_clear()
    _frameworks.instance.cache_clear()


@pytest.fixture
def tensor(shim, monkeypatch):
    """Of a PyTorch whose current stream is 6."""
    stream = types.SimpleNamespace(cuda_stream=6)
    monkeypatch.setitem(sys.modules, "torch", emulated_arrays.make_torch(stream))
    return partial(TorchTensor, shim)


@pytest.fixture
def cupy_array(shim, monkeypatch):
    """Of a CuPy whose current stream is 5."""
    monkeypatch.setitem(
        sys.modules, "cupy", emulated_arrays.make_cupy(types.SimpleNamespace(ptr=5))
    )
    return partial(CuPyArray, shim)


def values(result):
    return result.to_numpy().tolist()


def test_c_and_cpp(library, cpu_library, compile_for_shim, folder):
    # The CPU's library comes first, so it is its kiln_free that gets the GPU's results.
    compile_for_shim(TESTS / "hosts/cuda/app.cpp", cpu_library, library, "-o", "app")
    assert run(folder / "app") == ""


def test_a_result_stays_on_the_gpu(m, array):
    y = m.scale(array([[1.0, 2.0, 3.0]]), by=2)
    assert kiln.last_call() == ("fast", "")
    assert isinstance(y, kiln.DeviceArray)
    assert (y.shape, y.dtype, y.__dlpack_device__()) == ((1, 3), np.float64, (2, 0))
    assert repr(y) == "<kiln.DeviceArray of float64[1, 3] on cuda:0>"
    assert values(m.scale(y, np.float32(0.5))) == [[1, 2, 3]]
    assert np.from_dlpack(y, device="cpu").tolist() == [[2, 4, 6]]
    assert exported(y, dl_device=(1, 0))["flags"] == IS_COPIED
    assert exported(m.scale(array(np.zeros((0, 2))), 1))["data"] == 0
    with raises(TypeError, "the array is on cuda:0; copy it to the host with .to_numpy()"):
        np.asarray(y)
    with raises(BufferError, "can be shared on cuda:0, or copied to the host"):
        y.__dlpack__(dl_device=(2, 1))


def test_kinds_of_results(m, array):
    positive, total = m.signs(array(np.float32([1, -2, 4])))
    assert (values(positive), positive.dtype) == ([True, False, True], bool)
    assert (total, type(total)) == (3, np.float32)
    assert values(m.ramp(3)) == [0, 1, 2]
    assert m.scale(array(np.zeros((0, 2))), 1).to_numpy().shape == (0, 2)
    assert values(m.scale(array(3.0), 2)) == 6


def test_views_and_casts_are_staged(m, array):
    grid = np.arange(6.0).reshape(2, 3)
    assert values(m.scale(array(grid, lambda x: x.T[::-1]), 1)) == grid.T[::-1].tolist()
    assert kiln.last_call() == ("staged", "x is not C-contiguous")
    assert values(m.scale(array(np.int16([-1, 2])), 0.5)) == [-0.5, 1]


def test_out_and_records(m, array):
    x, y = array([1.0, 2.0]), array([0.0] * 4, lambda y: y[::2])
    assert m.scale(x, 3, out=y) is y
    assert y.tolist() == [3, 0, 6, 0]
    pts = m.copy({"x": x, "mass": y})
    assert m.drift(pts, 0.5) is None
    assert {name: values(column) for name, column in pts.items()} == {"x": [2.5, 5], "mass": [3, 6]}


def test_plans(m, array, cupy_array, shim):
    plan = m.shift.prepare(cupy_array([1.0, 2.0]))
    assert shim.steps()[-1] == "the host waits"
    assert values(plan(array([10.0, 20.0]))) == [12, 24]
    with raises(ValueError, "shift: x must be in an NVIDIA GPU's memory"):
        plan(np.ones(2))


def test_a_module_pickles_and_its_plan_refuses(m):
    again = pickle.loads(pickle.dumps(m))
    assert values(again.ramp(3)) == values(m.ramp(3))
    plan = m.shift.prepare(m.ramp(2))
    with raises(TypeError, "which is on a GPU: pickle the kernel, and prepare it where it runs"):
        pickle.dumps(plan)
    assert plan.__dask_tokenize__() != m.shift.prepare(m.ramp(3)).__dask_tokenize__()


def test_a_library_lends_its_stream_and_takes_the_results(m, cupy_array, shim):
    x = cupy_array([1.0, 2.0])
    m.scale(x, 2, out=x)
    assert (shim.steps(), x.streams) == (["work on 5"], [-1, -1])
    y = m.scale(x, 2)
    assert y.values == [4, 8]
    shim.steps()
    del y
    assert shim.steps() == ["work on 5"]


def test_of_two_libraries_the_first_decides(m, tensor, cupy_array, shim):
    a, b = tensor([1.0]), cupy_array([2.0])
    assert m.add(a, b, out=a) is a
    assert shim.steps() == ["6 waits for 5", "work on 6", "5 waits for 6"]
    assert isinstance(m.add(a, b), np.ndarray)  # which is what this PyTorch makes
    assert m.add(b, a).values == [5]
    a.requires_grad = True
    with raises(TypeError, "cannot be read: it requires a gradient; pass its .detach()"):
        m.add(a, b)


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_numpy_reads_the_capsules(m, array, shim, max_version):
    grid = m.scale(array(np.arange(6.0).reshape(2, 3)), 1)
    for result in (grid, m.ramp(2), m.signs(array(np.float32([1, -1]))).positive):
        expected = result.to_numpy()
        seen = emulated_arrays.consume(result.__dlpack__(max_version=max_version))
        layouts = [(each.dtype, each.shape, each.strides) for each in (seen, expected)]
        copy = np.empty_like(expected)
        shim.copy(copy.ctypes.data, seen.ctypes.data, copy.nbytes)
        assert (layouts[0], copy.tolist()) == (layouts[1], expected.tolist())


def test_a_chosen_stream_runs_between_the_work_of_the_librarys(m, cupy_array, shim):
    x = cupy_array([1.0])
    with kiln.options(stream=7), kiln.options(threads=1):
        m.scale(x, 2, out=x)
    assert shim.steps() == ["7 waits for 5", "work on 7", "5 waits for 7"]
    m.scale(x, 2, out=x)
    assert shim.steps() == ["work on 5"]


@pytest.mark.parametrize(
    ("stream", "asked", "used"),
    [
        (None, 1, 0),
        (0, 1, 0),
        (7, 7, 7),
        (types.SimpleNamespace(cuda_stream=8), 8, 8),
        (types.SimpleNamespace(ptr=9), 9, 9),
        (types.SimpleNamespace(__cuda_stream__=lambda: (0, 10)), 10, 10),
    ],
)
def test_the_host_waits_for_a_library_that_tells_no_stream(m, array, shim, stream, asked, used):
    x = array([1.0])
    with kiln.options(stream=stream):
        m.scale(x, 2, out=x)
    assert (shim.steps(), x.streams) == ([f"work on {used}", "the host waits"], [asked] * 2)


def test_a_result_keeps_to_its_stream(m, shim):
    class Stream:
        ptr = 7

    stream = Stream()
    with kiln.options(stream=stream):
        x = m.ramp(2)
    stream = weakref.ref(stream)
    y = m.scale(x, 2)
    assert shim.steps() == ["work on 7"]
    with kiln.options(stream=8):
        m.scale(x, 2, out=y)
    assert shim.steps() == ["8 waits for 7", "work on 8", "7 waits for 8"]
    assert stream() is not None
    del x, y
    assert (shim.steps(), stream()) == (["work on 7"], None)


@pytest.mark.parametrize("max_version", [None, (1, 2)])
def test_a_consumer_holds_the_memory_until_it_calls_the_deleter(m, shim, max_version):
    before = shim.live_allocations()
    capsule = m.ramp(2).__dlpack__(stream=9, max_version=max_version)
    assert shim.steps() == ["work on 0", "9 waits for 0"]
    name, deleter_offset = (b"dltensor_versioned", 16) if max_version else (b"dltensor", 56)
    managed = capsule_function("GetPointer")(capsule, name)
    capsule_function("SetName")(capsule, b"used_dltensor")
    del capsule
    assert shim.live_allocations() == before + 1
    deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p).from_address(managed + deleter_offset)
    thread = threading.Thread(target=deleter, args=[managed])
    thread.start()
    thread.join()
    assert (shim.steps(), shim.live_allocations()) == (["the host waits"], before)


def test_only_what_says_that_it_is_writable_is_written(m, array, shim):
    old = LegacyArray(shim, [1.0])
    assert values(m.scale(old, 2)) == [2]
    for out in (old, array([1.0], lambda x: np.broadcast_to(x, 1))):
        with raises(ValueError, "scale: result must be writable"):
            m.scale(old, 2, out=out)
    old.__cuda_array_interface__ = {"data": (old.memory.data, False)}
    assert m.scale(old, 2, out=old).tolist() == [2]


def test_wrong_arguments_are_named(m, array, cpu_library):
    x = array([1.0])
    with raises(ValueError, "add: b must be in an NVIDIA GPU's memory, got an array on cpu"):
        m.add(x, np.ones(1))
    with raises(TypeError, "add: a must be an array on a GPU, with DLPack, got list"):
        m.add([1.0], x)
    with raises(ValueError, "add: b must be on GPU 0 like the arrays before it, got an array on"):
        m.add(x, array([1.0], device=1))
    with raises(TypeError, "add: b, a Array of complex128, cannot be read: Kiln takes bools"):
        m.add(x, array([1j]))
    with raises(TypeError, "it has 9 axes, and Kiln takes at most 8"):
        m.scale(array(np.ones([1] * 9)), 1)
    with raises(ValueError, "add: b must have shape [n] = [1], got [2]"):
        m.add(x, array([1.0, 2.0]))
    with raises(TypeError, "drift: pts must be a mapping of columns on a GPU, got ndarray"):
        m.drift(np.zeros(1, [("x", "f8"), ("mass", "f8")]), 1)
    with raises(ValueError, "drift: pts.mass must be in an NVIDIA GPU's memory"):
        m.drift({"x": x, "mass": np.ones(1)}, 1)
    with raises(ValueError, "scale: by must be in the CPU's memory"):
        m.scale(x, array(1.0))
    with raises(ValueError, "scale: x must be in the CPU's memory, got an array on cuda:0"):
        kiln.load(cpu_library).scale(m.ramp(1), 1)


def test_wrong_options(library, cpu_library):
    with raises(ValueError, "it was built for the device 'cpu', not 'cuda'"):
        kiln.load(cpu_library, device="cuda")
    with raises(ValueError, "it was built for the device 'cuda', not 'cpu'"):
        kiln.load(library, device="cpu")
    with raises(ValueError, "device must be 'cpu' or 'cuda', got 'gpu'"):
        kiln.load(SOURCE, device="gpu")
    with raises(ValueError, "isa is for the CPU"):
        kiln.compile("", device="cuda", isa="v3")
    with raises(ValueError, "mpi is for the CPU"):
        kiln.compile("", device="cuda", mpi=True)
    for kind, stream in [(TypeError, "default"), (TypeError, True), (ValueError, -1)]:
        with (
            raises(kind, "stream must be a CUDA stream or its handle"),
            kiln.options(stream=stream),
        ):
            pass


def test_a_failure_of_any_cuda_call_is_reported_and_loses_no_result(m, array, shim):
    with kiln.options(stream=7):
        x = m.scale(m.ramp(2), 1)
    pts = {"x": x, "mass": array([1.0, 2.0])}
    with kiln.options(stream=8):
        before = shim.calls()
        kept = m.copy(pts)
        count = shim.calls() - before
        del kept
        for position in range(1, count + 1):
            shim.fail_call(ctypes.c_long(position), LAUNCH_FAILURE)
            with pytest.raises(RuntimeError, match=r"CUDA|GPU"):
                m.copy(pts)
