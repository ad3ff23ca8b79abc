"""How a model keeps its encoder in a checkpoint."""

import torch

from softnn.embeddings.build import Encoder
from softnn.embeddings.distilled import StaticEncoder
from softnn.embeddings.pretrained import saved_encoder
from softnn.embeddings.vectors import WordEncoder
from softnn.models.state import State, state_of


def keep_encoder(state: State, encoder: Encoder | None) -> None:
    if isinstance(encoder, WordEncoder):
        state.put("encoder", state_of(encoder).arrays)
    elif isinstance(encoder, StaticEncoder):
        state.put("static encoder", encoder.arrays())
    elif encoder:
        state.save_encoder = encoder.save
    state.values["is_pretrained"] = bool(state.save_encoder)


def kept_encoder(state: State, device: torch.device) -> Encoder | None:
    if state.values["is_pretrained"] and state.encoder_folder:
        return saved_encoder(state.encoder_folder, device)
    if arrays := state.get("static encoder"):
        return StaticEncoder(arrays["tokeniser"], arrays["vectors"])
    return WordEncoder(**state.get("encoder")) if state.get("encoder") else None
