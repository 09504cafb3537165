"""Operators of the older program form, above all those on sequences that lie end to end (LoD).

They are checked against PaddlePaddle where it still runs them, and otherwise against their definitions.
"""

from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from pathlib import Path

import numpy as np
import pytest

from paddle_models import paddle, reference
from programs import PLACEMENTS, assert_refused, assert_same, convert, inputs_flag, run

core = paddle.base.core
RNG = np.random.default_rng(0)
ENDS = [0, 3, 4, 9]


def noise(*shape):
    return RNG.uniform(-1, 1, shape).astype(np.float32)


@dataclass
class Spans:
    rows: np.ndarray
    ends: list = field(default_factory=ENDS.copy)

    def __iter__(self):
        return (self.rows[start:end] for start, end in pairwise(self.ends))


class Case:
    """One operator. Its arrays and spans are inputs, and the rest attributes. `gives` are the slots to fetch."""

    def __init__(self, operator, gives="Out", also="", expected=None, pooled=False, **arguments):
        self.operator, self.gives, self.also = operator, gives.split(), also.split()
        self.expected, self.pooled = expected, pooled
        self.slots = {key: value for key, value in arguments.items() if isinstance(value, np.ndarray | Spans | tuple)}
        self.attributes = {key: value for key, value in arguments.items() if key not in self.slots}
        self.names = {slot: [f"{slot}{i}" for i in range(len(as_tuple(value)))] for slot, value in self.slots.items()}
        values = [value for slot in self.slots.values() for value in as_tuple(slot)]
        self.inputs = dict(zip(chain(*self.names.values()), values, strict=True))

    def __repr__(self):
        return "-".join([self.operator, *map(str, self.attributes.values())]).replace(" ", "")

    def arrays(self):
        return [value.rows if isinstance(value, Spans) else value for value in self.inputs.values()]

    def offsets(self):
        return {name: value.ends for name, value in self.inputs.items() if isinstance(value, Spans)}

    def save(self):
        """Writes the description directly, since Paddle's Python refuses operators that it no longer has."""
        program = paddle.static.Program()
        block = program.global_block()

        def add(operator, inputs, outputs, **attributes):
            desc = block.desc.append_op()
            desc.set_type(operator)
            for slot, names in inputs.items():
                desc.set_input(slot, names)
            for slot, name in outputs.items():
                desc.set_output(slot, [name])
                if not block.has_var(name):
                    block.create_var(name=name, dtype="float32")
            for name, value in attributes.items():
                desc._set_attr(name, value)

        block.create_var(name="feed", type=core.VarDesc.VarType.FEED_MINIBATCH, persistable=True)
        block.create_var(name="fetch", type=core.VarDesc.VarType.FETCH_LIST, persistable=True)
        for column, (name, array) in enumerate(zip(self.inputs, self.arrays(), strict=True)):
            level = int(name in self.offsets())
            block.create_var(
                name=name, shape=[-1] * level + list(array.shape[level:]), dtype=array.dtype, lod_level=level
            )
            add("feed", dict(X=["feed"]), dict(Out=name), col=column)
        add(self.operator, self.names, {slot: slot for slot in self.gives + self.also}, **self.attributes)
        if self.pooled:  # Shows the offsets of the result.
            add("sequence_pool", dict(X=self.gives[:1]), dict(Out="pooled", MaxIndex="unused"), pooltype="SUM")
        for column, name in enumerate(self.gives + ["pooled"] * self.pooled):
            add("fetch", dict(X=[name]), dict(Out="fetch"), col=column)
        Path("model.pdmodel").write_bytes(program.desc.serialize_to_string())
        return "model.pdmodel"

    def flag(self, offsets):
        for name, ends in offsets.items():
            np.save(f"{name}.npy", np.int64(ends))
        return ",".join([*inputs_flag(self.arrays()), *(f"{name}.offsets={name}.npy" for name in offsets)])


def as_tuple(value):
    return value if isinstance(value, tuple) else (value,)


def with_sums(sequences):
    return [np.concatenate(sequences), np.stack([sequence.sum(0) for sequence in sequences])]


def causal_softmax(scores):
    powers = np.tril(np.exp(scores), scores.shape[-1] - scores.shape[-2])
    return powers / powers.sum(-1, keepdims=True)


def attention(q, k, v):
    k, v = (np.repeat(x, q.shape[2] // x.shape[2], 2) for x in (k, v))
    return np.einsum("bhqk,bkhd->bqhd", causal_softmax(np.einsum("bqhd,bkhd->bhqk", q, k) / 2), v)


X, Y, GAPS = Spans(noise(9, 4)), Spans(noise(6, 4), [0, 1, 4, 6]), Spans(noise(9, 4), [0, 0, 5, 5, 9])
A, B, LABELS = noise(3, 4), noise(3, 4), np.int32([1, 1, 0, 1, 1, 2, 0, 2, 2])
PADDED = np.stack([np.pad(rows, [(0, 5 - len(rows)), (0, 0)], constant_values=7) for rows in X])
LSTM = dict(gives="Hidden", also="Cell BatchGate BatchCellPreAct", Input=Spans(noise(9, 12)), Weight=noise(3, 12))
GRU = dict(
    gives="Hidden", also="BatchGate BatchResetHiddenPrev BatchHidden", Input=Spans(noise(9, 9)), Weight=noise(3, 9)
)
WORDS, CHANCES = Spans(RNG.integers(0, 5, (9, 1))), np.abs(noise(9, 5))
AVERAGE = Case("sequence_pool", also="MaxIndex", X=X, pooltype="AVERAGE")
RUN_BY_PADDLE = [
    *(
        Case("sequence_pool", also="MaxIndex", X=GAPS, pooltype=kind, pad_value=0.5)
        for kind in ["SUM", "AVERAGE", "SQRT", "MAX", "FIRST", "LAST"]
    ),
    Case("sequence_softmax", X=Spans(noise(9, 1))),
    *(
        Case("sequence_conv", X=X, Filter=noise(12, 5), contextLength=3, contextStart=start, pooled=True)
        for start in [-1, 0]
    ),
    *(Case("row_conv", X=x, Filter=noise(3, 4)) for x in [X, noise(2, 5, 4)]),
    Case("sequence_expand", X=X, Y=Y, pooled=True),
    Case("sequence_expand", X=A, Y=Y),
    Case("lod_reset", X=X, target_lod=[0, 2, 9], pooled=True),
    Case("lod_reset", X=X, Y=GAPS, pooled=True),
    Case("lod_reset", X=X, Y=np.int32([0, 7, 9]), pooled=True),
    Case("im2sequence", X=noise(2, 3, 5, 6), kernels=[2, 3], strides=[2, 1], paddings=[1, 0, 0, 2], pooled=True),
    Case("lookup_table", W=noise(5, 4), Ids=WORDS, padding_idx=2, pooled=True),
    Case("lstm", Bias=noise(1, 21), pooled=True, **LSTM),
    Case("lstm", Bias=noise(1, 12), H0=noise(3, 3), C0=noise(3, 3), use_peepholes=False, is_reverse=True, **LSTM),
    Case("lstm", Bias=noise(1, 21), candidate_activation="relu", cell_activation="sigmoid", **LSTM),
    Case("gru", Bias=noise(1, 9), **GRU),
    Case("gru", H0=noise(3, 3), is_reverse=True, origin_mode=True, activation="relu", **GRU),
    Case("crf_decoding", "ViterbiPath", Emission=X, Transition=noise(6, 4)),
    Case("crf_decoding", "ViterbiPath", Emission=PADDED, Transition=noise(6, 4), Length=np.int64([3, 1, 5])),
    Case(
        "warpctc",
        "Loss",
        "WarpCTCGrad",
        Logits=X,
        Label=Spans(np.int32([[1], [2], [0], [2], [2], [1]]), [0, 2, 3, 6]),
        blank=3,
    ),
    Case("fill_constant_batch_size_like", Input=X, shape=[-1, 2], value=1.5, dtype=5),
    Case("cross_entropy", "Y", X=CHANCES, Label=WORDS.rows, ignore_index=1),
    Case("hinge_loss", "Loss", Logits=A[:, :1], Labels=np.float32([[0], [1], [1]])),
    Case("affine_channel", X=noise(2, 3, 4, 5), Scale=noise(3), Bias=noise(3), data_layout="NCHW"),
    Case("lrn", also="MidOut", X=noise(2, 7, 3, 3), n=3, alpha=0.5),
    Case("norm", "Out Norm", X=A, axis=1),
    Case("fc", Input=noise(2, 3, 4), W=noise(4, 5), Bias=noise(5), in_num_col_dims=2, activation_type="relu"),
    Case("expand", X=A, expand_times=[2, 3]),
    Case("sum", X=(A, B, A)),
    Case("shuffle_channel", X=noise(1, 6, 2, 2), group=2),
    # With boxes for each class, this first version has no slot for the images' counts.
    Case(
        "multiclass_nms",
        BBoxes=Spans(np.linspace(0, 1, 72, dtype=np.float32).reshape(9, 2, 4) + np.float32([0, 0, 0.3, 0.3])),
        Scores=Spans(np.abs(X.rows[:, :2])),
        background_label=-1,
        score_threshold=0.1,
        nms_top_k=9,
        keep_top_k=9,
        nms_threshold=0.3,
    ),
]

DIFFERENCES = np.abs(A - B)
QKV = dict(q=noise(2, 3, 4, 4), k=noise(2, 5, 2, 4), v=noise(2, 5, 2, 4))
DEFINED = [
    Case("sequence_reverse", "Y", X=X, pooled=True, expected=with_sums([rows[::-1] for rows in X])),
    Case(
        "sequence_concat",
        X=(X, Y),
        pooled=True,
        expected=with_sums([np.concatenate(pair) for pair in zip(X, Y, strict=True)]),
    ),
    Case("sequence_reshape", X=X, new_dim=2, pooled=True, expected=with_sums([rows.reshape(-1, 2) for rows in X])),
    Case(
        "sequence_expand_as",
        X=A,
        Y=Y,
        pooled=True,
        expected=with_sums([np.tile(row, (len(rows), 1)) for row, rows in zip(A, Y, strict=True)]),
    ),
    Case("sequence_pad", "Out Length", X=X, PadValue=np.float32([7]), expected=[PADDED, np.diff(ENDS)]),
    Case("sequence_unpad", X=PADDED, Length=np.diff(ENDS), pooled=True, expected=with_sums(list(X))),
    Case(
        "ctc_align",
        "Output",
        Input=Spans(LABELS[:, None]),
        expected=[np.int32([[label] for rows in Spans(LABELS) for label, _ in groupby(rows) if label])],
    ),
    Case("ctc_align", "Output", Input=Spans(LABELS[:, None] * 0), expected=[np.int32([[-1]])]),
    Case(
        "ctc_align",
        "Output OutputLength",
        Input=LABELS.reshape(3, 3),
        InputLength=np.int32([[3], [2], [3]]),
        padding_value=9,
        expected=[np.int32([[1, 9, 9], [1, 9, 9], [2, 9, 9]]), np.int32([[1], [1], [1]])],
    ),
    Case("one_hot", X=WORDS.rows, depth=5, expected=[np.eye(5, dtype=np.float32)[WORDS.rows[:, 0]]]),
    Case(
        "pad2d",
        X=A[None, None],
        paddings=[1, 0, 2, 1],
        mode="edge",
        expected=[np.pad(A, [(1, 0), (2, 1)], "edge")[None, None]],
    ),
    Case(
        "cos_sim",
        X=A,
        Y=B,
        expected=[((A * B).sum(1) / np.linalg.norm(A, axis=1) / np.linalg.norm(B, axis=1))[:, None]],
    ),
    Case(
        "margin_rank_loss",
        X1=A,
        X2=B,
        Label=np.sign(B),
        margin=0.25,
        expected=[np.maximum(0.25 - np.sign(B) * (A - B), 0)],
    ),
    Case(
        "smooth_l1_loss",
        X=A,
        Y=B,
        sigma=2.0,
        expected=[np.where(DIFFERENCES < 0.25, 2 * DIFFERENCES**2, DIFFERENCES - 0.125).sum(1, keepdims=True)],
    ),
    Case("fused_softmax_mask_upper_triangle", X=A.T @ B, expected=[causal_softmax(A.T @ B)]),
    Case("flash_attn", "out", causal=True, expected=[attention(**QKV)], **QKV),
    Case(
        "density_prior_box",
        "Boxes",
        Input=noise(1, 1, 1, 1),
        Image=noise(1, 1, 8, 8),
        fixed_sizes=[2.0],
        fixed_ratios=[4.0],
        densities=[2],
        variances=[0.5] * 4,
        flatten_to_2d=True,
        expected=[np.float32([[x - 2, y - 0.5, x + 2, y + 0.5] for y in (2, 6) for x in (2, 6)]) / 8],
    ),
]


@pytest.mark.parametrize("case", [*RUN_BY_PADDLE, *DEFINED], ids=str)
def test_operator(case):
    path = case.save()
    expected = case.expected or reference(path, case.arrays(), case.offsets())
    file = convert(path)
    declared = {
        name: ends for name, ends in case.offsets().items() if f"{name}.offsets".encode() in Path(file).read_bytes()
    }
    for placement in PLACEMENTS:
        assert_same(run(file, case.flag(declared), *placement), expected)


def test_plain_tensor_is_one_sequence():
    assert_same(run(convert(AVERAGE.save()), AVERAGE.flag({})), [X.rows.mean(0, keepdims=True)])


@pytest.mark.parametrize("ends", [[1, 9], [0, 8], [0, 10], [0, 5, 4, 9], [0, -1, 9]], ids=str)
def test_wrong_offsets_are_refused(ends):
    assert_refused(
        "skiff_run", convert(AVERAGE.save()), AVERAGE.flag({"X0": ends}), "--out_dir=out", naming="offsets must"
    )


def test_output_without_a_rule_is_refused():
    path = Case("lstm", Bias=noise(1, 21), **LSTM | dict(gives="Cell", also="Hidden")).save()
    assert_refused("skiff_opt", path, "--out=model.skiff", naming="output 'Cell'")
