"""Hugging Face models as local folders, fetched once."""

import hashlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from indexer.core.errors import IndexerError, NotFetched
from indexer.core.home import built_once, home

# The first of these that a repository has is fetched, beside its configuration and tokenizer.
WEIGHTS = ("model.safetensors", "onnx/model.onnx", "model.onnx", "pytorch_model.bin")
SMALL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")


def model_folder(model: str) -> Path:
    folder = Path(model).expanduser()
    if not folder.is_dir():
        if not NAME.fullmatch(model):
            raise IndexerError(f"The model {model!r} is neither a folder nor a Hugging Face name.")
        cached = home() / "models" / model.replace("/", "--")
        folder = built_once(cached, lambda empty: fetch(model, empty))
    require_model(model, [name for name in (*SMALL_FILES, *WEIGHTS) if (folder / name).exists()])
    return folder


def derived_folder(folder: Path, kind: str) -> Path:
    """The cache folder for files derived from a model. It changes when the model's files do."""
    stats = [
        (folder / name).stat() for name in (*SMALL_FILES, *WEIGHTS) if (folder / name).exists()
    ]
    state = repr([(stat.st_size, int(stat.st_mtime)) for stat in stats])
    fingerprint = hashlib.sha256(state.encode()).hexdigest()[:8]
    return home() / "models" / f"{kind}-{folder.resolve().name}-{fingerprint}"


def weights_digest(model: str) -> str:
    """A digest of the files that decide a model's output, which is the same on every machine."""
    folder = model_folder(model)

    def write(target: Path) -> None:
        weights = next(name for name in WEIGHTS if (folder / name).exists())
        (target / "digest").write_text(files_digest([folder / weights, folder / "tokenizer.json"]))

    return (built_once(derived_folder(folder, "digest"), write) / "digest").read_text()


def files_digest(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]


def onnx_file(folder: Path) -> Path | None:
    paths = (folder / name for name in WEIGHTS if name.endswith(".onnx"))
    return next((path for path in paths if path.exists()), None)


def fetch(model: str, folder: Path) -> None:
    import huggingface_hub

    print(f"Fetching {model} from Hugging Face (once)", file=sys.stderr)
    huggingface_hub.logging.set_verbosity_error()
    try:
        listed = [f.rfilename for f in huggingface_hub.model_info(model).siblings or []]
        require_model(model, listed)
        weights = next(name for name in WEIGHTS if name in listed)
        for name in (weights, *(name for name in SMALL_FILES if name in listed)):
            huggingface_hub.hf_hub_download(model, name, local_dir=folder)
    except IndexerError:
        raise
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        cause = (str(error) or type(error).__name__).splitlines()[0]
        raise NotFetched(
            f"Could not fetch the model {model} ({cause}). "
            "Check its name and the network, or give a folder as the model."
        ) from error


def require_model(model: str, files: list[str]) -> None:
    for choices in (["config.json"], ["tokenizer.json"], WEIGHTS):
        if not set(choices) & set(files):
            raise IndexerError(f"The model {model} has no {' or '.join(choices)}: choose another.")
