"""Sentence vectors from a transformer, run by ONNX Runtime. It needs the `embeddings` extra."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nextlabel.learning.arrays import Floats, unit_rows

MAX_TOKENS = 256
_WEIGHTS = "onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"  # the first that it has


class Encoder:
    """The mean of a text's token vectors, as sentence-transformers models are trained to give."""

    def __init__(self, model: str) -> None:
        """`model` is a local folder or a Hugging Face name."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(_file(model, ["tokenizer.json"]))
        tokenizer.truncation = tokenizers.Truncation(MAX_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 0))
        self._session = onnxruntime.InferenceSession(_file(model, _WEIGHTS), options)

    def encode(self, texts: Sequence[str]) -> Floats:
        """One at a time: a quantised model's result would otherwise depend on its batch."""
        return unit_rows(np.array([self._encode(text) for text in texts], np.float32))

    def _encode(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(text[: 20 * MAX_TOKENS]).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        inputs = {each.name: known[each.name] for each in self._session.get_inputs()}
        vector: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector


def _file(model: str, names: Sequence[str]) -> str:
    from huggingface_hub import errors, hf_hub_download

    for name in names:
        if (Path(model) / name).is_file():
            return str(Path(model) / name)
        if not Path(model).is_dir():
            try:
                return hf_hub_download(model, name)
            except errors.EntryNotFoundError:
                continue
    raise FileNotFoundError(f"{model} has no {' or '.join(names)}, or cannot be reached.")
