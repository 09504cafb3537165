"""Files that people give by mistake, and models that reach beyond their folder or their quotes."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from onnx_models import Model, op, reference
from operands import fed, stored
from programs import assert_computes, assert_refused, call, convert, succeed

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 12345\n"
X = np.float32([[1, 2, 3]])


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(name, "contents")
    return archive.getvalue()


def tarred():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as files:
        files.addfile(tarfile.TarInfo("model.onnx"))
    return archive.getvalue()


def save_with_weights(folder, location="weights.bin"):
    """Gives the model's outputs for X. Its weights are fewer bytes than a pointer has."""
    Path(folder).mkdir(parents=True)
    path = f"{folder}/model.onnx"
    model = Model(op("Add", op("Mul", fed(1, 3), stored(3)), stored(3)))
    model.save(path, save_as_external_data=True, size_threshold=0, location="weights.bin")
    expected = reference(path, [X])
    for tensor in model.proto.graph.initializer:
        next(entry for entry in tensor.external_data if entry.key == "location").value = location
    Path(path).write_bytes(model.proto.SerializeToString())
    return expected


WRONG_KINDS = {
    "pointer.onnx": (POINTER, "git lfs pull"),
    "pointer.pdmodel": (POINTER, "git lfs pull"),
    "net.zip": (zipped("model.onnx"), "unpack"),
    "zipped.onnx": (zipped("model.onnx"), "unpack"),
    "net.tar": (tarred(), "unpack"),
    "net.tar.gz": (gzip.compress(tarred(), mtime=0), "unpack"),
    "net.tar.bz2": (bz2.compress(tarred()), "unpack"),
    "net.tar.xz": (lzma.compress(tarred()), "unpack"),
    "net.pt": (zipped("archive/data.pkl"), "checkpoint"),
    "pytorch_model.bin": (zipped("archive/data.pkl"), "checkpoint"),
    "renamed.onnx": (pickle.dumps({"weight": 1}, protocol=2), "checkpoint"),
    "net.pdparams": (pickle.dumps({"weight": 1}), "checkpoint"),
    "net.keras": (zipped("config.json"), "checkpoint"),
    "net.safetensors": (b"\2\0\0\0\0\0\0\0{}", "checkpoint"),
    "net.pdiparams": (bytes(40), "beside it"),
    "page.tflite": (b"<!DOCTYPE html><html></html>", "web page"),
}


@pytest.mark.parametrize("name", WRONG_KINDS)
def test_wrong_kind_of_model(name):
    contents, remedy = WRONG_KINDS[name]
    Path(name).write_bytes(contents)
    assert_refused("skiff_opt", name, "--out=net.skiff", naming=remedy)


def test_folder_of_checkpoints():
    Path("net").mkdir()
    Path("net/last.ckpt").write_bytes(zipped("archive/data.pkl"))
    assert_refused("skiff_opt", "net", "--out=net.skiff", naming="last.ckpt: it is a training checkpoint")


@pytest.mark.parametrize("mistaken", ["model.skiff", "x.npy"])
@pytest.mark.parametrize(
    ("contents", "remedy"), [(POINTER, "git lfs pull"), (zipped("x"), "archive")], ids=["lfs", "zip"]
)
def test_wrong_kind_of_file_to_run(mistaken, contents, remedy):
    convert(Model(op("Neg", fed(1, 3))).save())
    np.save("x.npy", X)
    Path(mistaken).write_bytes(contents)
    assert_refused("skiff_run", "model.skiff", "--inputs=x.npy", "--out_dir=out", naming=remedy)


def test_file_from_a_newer_release():
    file = Path(convert(Model(op("Neg", fed(1, 3))).save()))
    file.write_bytes(b"SKIF\x63" + file.read_bytes()[5:])
    assert_refused("skiff_bench", file, naming="version 99, which needs a newer release")


def test_missing_weights_are_named_once():
    save_with_weights("net")
    Path("net/weights.bin").unlink()
    result = call("skiff_opt", "net", "--out=net.skiff")
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "weights.bin is missing" in result.stderr


def test_pointer_is_not_read_as_weights():
    save_with_weights("net")
    Path("net/weights.bin").write_bytes(POINTER)
    assert_refused("skiff_opt", "net", "--out=net.skiff", naming="git lfs pull")


@pytest.mark.parametrize("way", ["parent", "detour", "absolute", "linked_file", "linked_folder", "longer_name"])
def test_weights_outside_the_folder_are_refused(way):
    private = Path("net_private" if way == "longer_name" else "private")
    locations = dict(
        parent="../private/weights.bin",
        detour="inner/../../private/weights.bin",
        absolute=str(private.resolve() / "weights.bin"),
        linked_folder="inner/weights.bin",
    )
    save_with_weights("net", locations.get(way, "weights.bin"))
    private.mkdir()
    shutil.move("net/weights.bin", private)
    Path("net/weights.bin").symlink_to(".." / private / "weights.bin")
    Path("net/inner").symlink_to(".." / private)
    assert_refused("skiff_opt", "net/model.onnx", "--out=net.skiff", naming="outside the model's folder")


def test_links_within_the_folder_and_to_it_are_followed(monkeypatch):
    expected = save_with_weights("net")
    Path("net/store").mkdir()
    Path("net/weights.bin").symlink_to(Path("net/weights.bin").rename("net/store/0").resolve())
    Path("alias").symlink_to("net")
    assert_computes(convert("alias/model.onnx"), [X], expected)
    monkeypatch.chdir("net")
    assert_computes(convert("model.onnx"), [X], expected)


def test_a_hubs_cache_works_but_leads_nowhere_else():
    snapshot = Path("hub/models--a--b/snapshots/0123/onnx")
    expected = save_with_weights(snapshot)
    blobs = Path("hub/models--a--b/blobs")
    blobs.mkdir()
    for name, blob in [("model.onnx", "aaaa"), ("weights.bin", "bbbb")]:
        (snapshot / name).rename(blobs / blob)
        (snapshot / name).symlink_to(f"../../../blobs/{blob}")
    assert_computes(convert(snapshot), [X], expected)

    (blobs / "bbbb").symlink_to((blobs / "bbbb").rename("token").resolve())
    assert_refused("skiff_opt", snapshot, "--out=net.skiff", naming="outside the model's folder")


NAME = '../up/"quoted"\\ {0} %s\x1b[2J\x9b2J\r\nforged 名'


def test_names_stay_text():
    model = Model(op("Relu", fed(1, 3, name=NAME)))
    graph = model.proto.graph
    graph.node[0].name = graph.node[0].output[0] = graph.output[0].name = NAME + "!"
    np.save("x.npy", X)
    np.save("wrong.npy", X.T)
    printed = [
        succeed("skiff_opt", model.save(), "--out=model.skiff"),
        succeed("skiff_run", "model.skiff", "--inputs=x.npy", "--out_dir=out"),
        succeed("skiff_bench", "model.skiff", "--runs=1", "--profile"),
    ]
    for text in printed:
        assert '"quoted"\\ {0} %s?[2J??2J??forged 名' in text
    refusal = call("skiff_run", "model.skiff", "--inputs=wrong.npy", "--out_dir=out").stderr
    assert "%s?[2J??2J?" in refusal

    report = json.loads(succeed("skiff_bench", "model.skiff", "--runs=1", "--profile", "--json"))
    assert [row["name"] for row in report["profile"]] == [NAME + "!"]
    files = {str(path) for path in Path().rglob("*.*")}
    assert files == {"model.onnx", "model.skiff", "x.npy", "wrong.npy", "out/0.npy"}


def test_name_that_is_not_utf8_leaves_json_valid():
    model = Model(op("Relu", fed(1, 3)))
    model.proto.graph.node[0].name = "marker"
    Path("model.onnx").write_bytes(model.proto.SerializeToString().replace(b"marker", b"ma\xff\xfeer"))
    report = json.loads(succeed("skiff_bench", convert("model.onnx"), "--runs=1", "--profile", "--json"))
    assert report["profile"][0]["name"] == "ma\ufffd\ufffder"
