"""The Python package with threads, signals and forks."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import pytest

import skiff
from onnx_models import Model, Written, op
from operands import fed, weight
from programs import assert_same

FOR_EVER = 10_000_000  # The limit on trips.


@pytest.fixture
def counter():
    """It counts to its input."""
    body = "body (int64 i, bool go, float was) => (bool on, float now) { on = Identity(go) now = Add(was, one) }"
    nodes = f'count = Loop<body = {body}>(trips, "", zero)'
    model = Written("count", nodes, trips=fed(dtype=np.int64), zero=0.0, one=1.0)
    skiff.optimize(model.save(), "counter.skiff")
    return skiff.load("counter.skiff")


@pytest.fixture
def network():
    skiff.optimize(Model(op("Conv", fed(1, 16, "h", 32), weight(16, 16, 3, 3))).save(), "network.skiff")
    return "network.skiff"


def python(script):
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("sharing", ["a model", "a file", "a pool"])
def test_threads_that_share(network, sharing):
    pool = skiff.Pool(2, cores="all") if sharing == "a pool" else None
    model = skiff.load(network, pool=pool)
    assert model.threads == (2 if pool else 1)
    inputs = [np.random.default_rng(rows).normal(size=(1, 16, rows, 32)) for rows in range(20, 24)]
    expected = [model.run(x) for x in inputs]

    def work(x, outputs):
        mine = model if sharing == "a model" else model.clone()
        for _ in range(20):
            assert_same(mine.run(x), outputs)
            mine.steps()
            mine.release_memory()

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(work, inputs, expected))


def test_other_threads_go_on_during_a_run_and_may_cancel_it(counter):
    counter.cancel()  # With no run in progress, it does nothing.
    assert counter.run(3) == [3]
    with ThreadPoolExecutor() as executor:
        endless = executor.submit(counter.run, FOR_EVER)
        assert counter.clone().run(1000) == [1000]
        while not wait([endless], timeout=0.01).done:
            counter.cancel()
    assert isinstance(endless.exception(), skiff.Cancelled)
    assert counter.run(4) == [4]


def test_suspend_cannot_miss_a_run(counter):
    with ThreadPoolExecutor() as executor:
        endless = executor.submit(counter.run, FOR_EVER)
        counter.suspend()
    assert isinstance(endless.exception(), skiff.Cancelled)
    counter.resume()
    assert counter.run(4) == [4]


def test_another_process_replaces_the_file(network):
    x = np.ones((1, 16, 9, 32), np.float32)
    mapped = skiff.load(network)
    expected = mapped.run(x)
    skiff.optimize(Model(op("Relu", fed(2))).save(), network)
    assert_same(mapped.run(x), expected)
    assert_same(mapped.clone().run(x), expected)


def test_a_copied_file_may_be_overwritten(network):
    x = np.ones((1, 16, 9, 32), np.float32)
    copied = skiff.load(network, copy=True)
    expected = copied.run(x)
    with Path(network).open("wb"):
        assert_same(copied.run(x), expected)


@pytest.mark.usefixtures("counter", "package_on_path")
def test_ctrl_c_ends_a_run():
    script = f"""
import os, signal, threading, time, skiff
def press():
    while True:
        time.sleep(0.3)
        os.kill(os.getpid(), signal.SIGINT)
signal.signal(signal.SIGINT, signal.default_int_handler)
model = skiff.load("counter.skiff")
model.run(1)
threading.Thread(target=press, daemon=True).start()
try:
    model.run({FOR_EVER})
except KeyboardInterrupt as interrupt:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(interrupt.__context__, model.run(2)[0])
"""
    assert python(script) == "None 2.0\n"


@pytest.mark.usefixtures("counter", "package_on_path")
def test_an_apps_own_signal_handler_ends_no_run():
    script = """
import os, signal, threading, skiff
signal.signal(signal.SIGINT, lambda *_: None)
done = threading.Event()
def press():
    while not done.wait(0.001):
        os.kill(os.getpid(), signal.SIGINT)
presser = threading.Thread(target=press, daemon=True)
presser.start()
print(skiff.load("counter.skiff").run(200_000)[0])
done.set()
presser.join()
"""
    assert python(script) == "200000.0\n"


@pytest.mark.usefixtures("counter", "package_on_path")
def test_python_exits_while_a_daemon_thread_runs():
    script = """
import threading, skiff
started = threading.Event()
def work(model):
    while True:
        model.run(10)
        started.set()
threading.Thread(target=work, args=[skiff.load("counter.skiff")], daemon=True).start()
print(started.wait())
"""
    assert python(script) == "True\n"


@pytest.mark.usefixtures("network", "package_on_path")
def test_after_a_fork():
    script = """
import os, numpy, skiff
x = numpy.ones((1, 16, 32, 32))
pool = skiff.Pool(2, "all")
alone, threaded, pooled = (skiff.load("network.skiff", cores="all", **o) for o in [{}, {"threads": 2}, {"pool": pool}])
(expected,) = threaded.run(x)
if child := os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
for attempt in [lambda: alone, lambda: threaded, threaded.clone, pooled.clone]:
    try:
        print((attempt().run(x)[0] == expected).all())
    except skiff.Error as error:
        print(str(error).split("; ")[1])
del attempt, alone, threaded, pooled, pool
"""
    lines = ["True", "use its clone() in this process", "True", "make a Pool in this process"]
    assert python(script).splitlines() == lines
