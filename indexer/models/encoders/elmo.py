"""ELMo (Peters et al., 2018), read straight from AllenNLP's `options.json` and weights file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import h5py
import torch
from torch import Tensor
from torch.nn import functional

from indexer.core.arrays import Floats
from indexer.core.batching import batched
from indexer.core.errors import IndexerError
from indexer.models.encoders.summaries import Summary, summarise

BEGIN_SENTENCE, END_SENTENCE, BEGIN_WORD, END_WORD, PADDING = range(256, 261)
GPU_BATCH = 64

State = dict[tuple[int, int], tuple[Tensor, Tensor]]
"""Each (direction, layer)'s output and memory."""


class Elmo:
    def __init__(self, folder: Path, device: str) -> None:
        self.device = device
        self.weights: dict[str, Tensor] = {}

        def keep(name: str, item: object) -> None:
            if isinstance(item, h5py.Dataset):
                self.weights[name] = torch.from_numpy(item[()]).to(device)

        try:
            options = json.loads(next(folder.glob("*options.json")).read_text())
            self.cnn, self.lstm = options["char_cnn"], options["lstm"]
            with h5py.File(next(folder.glob("*weights.hdf5"))) as file:
                file.visititems(keep)
        except (StopIteration, OSError, KeyError, ValueError) as error:
            raise IndexerError(
                f"{folder} is not an ELMo model: it needs AllenNLP's options.json and weights.hdf5."
            ) from error

    def encode(self, passages: Iterable[list[str]]) -> Iterator[Floats]:
        return (vectors.cpu().numpy() for vectors in self.vectors(passages))

    def summarise(self, passages: Sequence[list[str]]) -> list[Summary]:
        summaries = map(summarise, self.vectors(passages))
        return [Summary(*(part.cpu().numpy() for part in each)) for each in summaries]  # type: ignore[attr-defined]

    def vectors(self, passages: Iterable[list[str]]) -> Iterator[Tensor]:
        """The mean of the layers. Each passage starts from a zero state."""
        for batch in batched(passages, max_count=GPU_BATCH if self.device == "cuda" else 1):
            yield from (layers.mean(0) for layers in self.layers(batch, {}))

    @torch.inference_mode()
    def layers(self, passages: list[list[str]], state: State) -> list[Tensor]:
        """For each passage, a tensor shaped (layer, word, forward and backward dimensions)."""
        words = [self.embed(passage) for passage in passages]
        forward = self.run(words, 0, state)
        backward = self.run([each.flip(0) for each in words], 1, state)
        pairs = zip(forward, backward, strict=True)
        return [torch.cat([ahead, back.flip(1)], dim=2)[:, 1:-1] for ahead, back in pairs]

    def embed(self, words: list[str]) -> Tensor:
        """The character CNN's vectors for the words, between the sentence marks."""
        width, weights = self.cnn["max_characters_per_token"], self.weights
        spelled = ((word.rstrip() or ".").encode()[: width - 2] for word in words)
        rows = [
            [BEGIN_WORD, *letters, END_WORD] + [PADDING] * (width - 2 - len(letters))
            for letters in ([BEGIN_SENTENCE], *map(list, spelled), [END_SENTENCE])
        ]
        letters = weights["char_embed"][torch.tensor(rows, device=self.device)].transpose(1, 2)
        features = [
            functional.conv1d(
                letters, weights[f"CNN/W_cnn_{i}"][0].permute(2, 1, 0), weights[f"CNN/b_cnn_{i}"]
            ).amax(2)
            for i in range(len(self.cnn["filters"]))
        ]
        x: Tensor = getattr(torch, self.cnn["activation"])(torch.cat(features, dim=1))

        def linear(x: Tensor, group: str, name: str) -> Tensor:
            return x @ weights[f"{group}/W_{name}"] + weights[f"{group}/b_{name}"]

        for highway in (f"CNN_high_{i}" for i in range(self.cnn["n_highway"])):
            x = x.lerp(
                linear(x, highway, "transform").relu(), linear(x, highway, "carry").sigmoid()
            )
        return linear(x, "CNN_proj", "proj")

    def run(self, passages: list[Tensor], direction: int, state: State) -> list[Tensor]:
        """One direction's stack of LSTMs, with the input as layer 0."""
        layers = [torch.nn.utils.rnn.pad_sequence(passages)]
        for layer in range(self.lstm["n_layers"]):
            output = self.recur(layers[-1], direction, layer, state)
            is_skipped_to = layer > 0 and self.lstm["use_skip_connections"]
            layers.append(output + layers[-1] if is_skipped_to else output)
        stacked = torch.stack(layers)
        return [stacked[:, : len(passage), place] for place, passage in enumerate(passages)]

    def recur(self, inputs: Tensor, direction: int, layer: int, state: State) -> Tensor:
        """TensorFlow's LSTM cell, with its projection and clipping."""
        cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
        kernel, bias, projection = (self.weights[f"{cell}/{n}"] for n in ("W_0", "B", "W_P_0"))
        width, cell_clip, clip = inputs.shape[2], self.lstm["cell_clip"], self.lstm["proj_clip"]
        zeros = (torch.zeros_like(inputs[0]), inputs.new_zeros(inputs.shape[1], len(projection)))
        output, memory = state.get((direction, layer), zeros)
        outputs = []
        for step in inputs @ kernel[:width] + bias:
            let_in, new, forget, let_out = (step + output @ kernel[width:]).chunk(4, dim=1)
            memory = (forget + 1).sigmoid() * memory + let_in.sigmoid() * new.tanh()
            memory = memory.clamp(-cell_clip, cell_clip)
            output = ((let_out.sigmoid() * memory.tanh()) @ projection).clamp(-clip, clip)
            outputs.append(output)
        state[direction, layer] = output, memory
        return torch.stack(outputs)
