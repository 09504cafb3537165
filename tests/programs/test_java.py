"""Runs the JUnit tests of tests/java, the Java examples and the Java in the docs, under the JVM's checks of JNI."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto
from PIL import Image

from onnx_models import Written
from operands import fed
from programs import BIN, ROOT, convert, output_of
from snippets import SNIPPETS

LIBRARIES = BIN.parent / "lib"
JAR = LIBRARIES / "skiff.jar"
JAVA = ROOT / "lite/api/java"
CLASS_PATH = f"{JAR}:/usr/share/java/junit4.jar:classes"
FOREIGN = "\u00e9\u8239\U0001f6a3"
TYPES = "FLOAT32 FLOAT64 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL FLOAT16"
PACKAGES = "skiff skiff.android java.nio java.util android.content.res android.graphics android.media"
# With MALLOC_PERTURB_, glibc scribbles on what is freed, so that using it shows.
ENVIRONMENT = os.environ | {"LC_ALL": "C.UTF-8", "MALLOC_PERTURB_": "165"}


def models():
    """Those that the JUnit tests and the docs open."""
    types = {name: {"FLOAT32": "FLOAT", "FLOAT64": "DOUBLE"}.get(name, name) for name in TYPES.split()}
    typed = ", ".join(f"{kind.lower()}[3] {name}" for name, kind in types.items())
    casts = " ".join(f"{name} = Cast <to = {getattr(TensorProto, kind)}> (x)" for name, kind in types.items())
    foreign = Written("y", "y = Neg(x)", x=fed(1))
    graph = foreign.proto.graph
    graph.input[0].name = graph.node[0].input[0] = f"in{FOREIGN}"
    graph.output[0].name = graph.node[0].output[0] = f"out{FOREIGN}"
    body = "b (int64 i, bool c, float v) => (bool d, float w) { d = Identity(c) w = Add(v, one) }"
    requantize = "a = DequantizeLinear(x, s, z) b = Tanh(a) y = QuantizeLinear(b, t, u)"
    return {
        FOREIGN: foreign,
        "step": Written("next, same", "next = Add(x, one) same = Identity(x)", x=fed("n"), one=1.0),
        "pair": Written("sum, product", "sum = Add(a, b) product = Mul(a, b)", a=fed("n", 2), b=fed(2)),
        "stream": Written("y, next", "next = Add(x, state) y = Neg(next)", x=fed(2), state=fed(2)),
        "range": Written("y", "y = Range(zero, n, one)", n=fed(dtype=np.int64), zero=0, one=1),
        "nonzero": Written("y", "y = NonZero(x)", x=fed(3)),
        "loop": Written("y", f"y = Loop(n, , zero) <body = {body}>", n=fed(dtype=np.int64), zero=0.0, one=1.0),
        "weights": Written("y", "y = MatMul(x, w)", x=fed(64, 256), w=np.full((256, 256), 0.5, np.float32)),
        "casts": Written(typed, casts, x=fed(3)),
        "quantized": Written("y", requantize, x=fed(4, dtype=np.int8), s=0.5, z=np.int8(-3), t=0.25, u=np.int8(7)),
    }


def java(*arguments, **environment):
    command = ["java", "-Xcheck:jni", "-XX:TieredStopAtLevel=1", f"-Djava.library.path={LIBRARIES}", "-cp", CLASS_PATH]
    output = output_of(*command, *arguments, env=ENVIRONMENT | environment, timeout=600)
    assert "WARNING" not in output.upper()  # That is all that -Xcheck:jni does about most faults.
    return output


def jdk():
    return Path(shutil.which("javac")).resolve().parents[1]


def javac(*sources):
    output_of("javac", "--release", "8", "-cp", CLASS_PATH, "-d", "classes", *sources)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    assert JAR.exists(), "install a JDK and configure the build again, as tools/build does"
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("java"))
        for name, model in models().items():
            convert(model.save(), out=f"{name}.skiff")
        as_they_are = ["--picture=rgb", "--mean=0,0,0", "--deviation=1,1,1"]
        convert(Written("y", "y = Neg(x)", x=fed(1, 3, "h", "w")).save(), *as_they_are, out="picture.skiff")
        # Its first three classes are the colours.
        means = "p = GlobalAveragePool(x) f = Flatten(p) y = MatMul(f, w)"
        Written("y", means, x=fed(1, 3, 224, 224), w=np.eye(3, 1000, dtype=np.float32)).save("mobilenet.onnx")
        for name in ["model", "mobilenet"]:
            convert("mobilenet.onnx", *as_they_are, out=f"{name}.skiff")
        Path("labels.txt").write_text("red\ngreen\nblue\n" + "other\n" * 997)
        Image.new("RGB", (300, 200), (10, 60, 240)).save("photo.jpg")
        folders = [ROOT / "tests/java", JAVA / "android/src", ROOT / "examples/android/app/src"]
        javac(*(source for sources in folders for source in sources.rglob("*.java")))
        return Path.cwd()


@pytest.fixture(autouse=True)
def work_in_own_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


def junit(classes, **environment):
    runner = ["-XX:MaxDirectMemorySize=64m", "org.junit.runner.JUnitCore"]
    report = java(*runner, *(f"skiff.tests.{name}" for name in classes), **environment)
    assert re.search(r"OK \([1-9]\d* tests?\)", report)


def test_junit():
    junit(sorted({path.stem for path in ROOT.glob("tests/java/skiff/tests/*Test.java")} - {"OpenClTest"}))


def test_junit_on_opencl():
    """PoCL holds the JVM's signals while it starts, unless they are chained as docs/java.md says."""
    junit(["OpenClTest"], LD_PRELOAD=str(jdk() / "lib/libjsig.so"))


def test_the_java_in_the_docs_runs():
    blocks = [f"{{ // {s}\n{s.given}\n{s.code}}}\n" for s in SNIPPETS if s.language == "java"]
    assert blocks
    imports = "".join(f"import {package}.*;\n" for package in PACKAGES.split())
    main = f"public static void main(String[] args) throws Exception {{\n{''.join(blocks)}}}"
    Path("Docs.java").write_text(f"{imports}class Docs {{ {main} }}")
    javac("Docs.java")
    assert "ran on cpu" in java("Docs")


def test_the_documented_commands_classify_a_photo():
    Path("build").symlink_to(BIN.parent)
    Path("examples").symlink_to(ROOT / "examples")
    commands = next(s.code for s in SNIPPETS if s.page == "docs/java.md" and s.language == "sh")
    top_five = re.findall(r"(?m)^ *([\d.]+)%  (\w+)$", output_of("bash", "-ec", commands))
    assert [label for _, label in top_five] == ["blue", "other", "other", "other", "other"]
    blue = np.exp((240 / 255 - 0.406) / 0.225)
    assert float(top_five[0][0]) == pytest.approx(100 * blue / (blue + 997.5), abs=0.1)


def test_the_library_exports_just_what_java_declares():
    """The compiler compares each definition with the declaration that javac derives."""
    javac("-h", "headers", JAVA / "src/skiff/Native.java")
    Path("classes/skiff/Native.class").unlink()
    header = Path("headers/skiff_Native.h")
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARIES / "libskiff_jni.so")
    assert sorted(exported.split()) == sorted(re.findall(r"Java_\w+", header.read_text()))
    unit = "".join(f'#include "{path}"\n' for path in [header, *JAVA.glob("jni/*.cc")])
    includes = ["-I.", f"-I{jdk()}/include", f"-I{jdk()}/include/linux", f"-I{ROOT}/lite/api/include"]
    output_of("c++", "-std=c++20", "-fsyntax-only", *includes, "-xc++", "-", input=unit)


def test_it_uses_only_packages_that_android_7_has():
    """It lacks such packages as java.nio.file and java.time. D8 rewrites what lambdas use of java.lang.invoke."""
    used = set(re.findall(r"(?m)^ +\S+ +-> (javax?\.\S+)", output_of("jdeps", "-verbose:class", JAR)))
    packages = {name.rpartition(".")[0].removeprefix("java.") for name in used}
    assert packages <= {"lang", "lang.invoke", "lang.ref", "nio", "nio.charset", "util", "util.function"}
    assert "java.nio.ByteBuffer" in used
