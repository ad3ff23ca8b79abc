"""From windows to the shares of their sentences."""

from typing import NamedTuple

import numpy as np
import torch

from softnn.core.arrays import Array, offsets_of
from softnn.models.context.batches import group_by_length, pad
from softnn.models.context.network import final_shares, revise
from softnn.models.context.windows import Windows, from_log_feature
from softnn.models.weights import Weights

_SENTENCES_IN_A_BATCH = {"cpu": 2048, "cuda": 65_536}


class Context(NamedTuple):
    weights: Weights
    own_part: float  # of a sentence's shares, which stays with its own evidence


@torch.inference_mode()
def window_shares(context: Context, windows: Windows, n_classes: int) -> Array:
    """(n_sentences, n_classes)."""
    weights, own_part = context
    found = np.zeros(windows.cells.shape[:2], np.float32)
    if own_part > 0:
        own = final_shares(from_log_feature(torch.from_numpy(windows.cells[..., 0])))
        found += own_part * own.numpy()
    if own_part < 1:
        offsets, every = offsets_of(windows.lengths), np.arange(len(windows.lengths))
        device = weights["cell"].device
        for group in group_by_length(windows.lengths, every, _SENTENCES_IN_A_BATCH[device.type]):
            batch = pad(windows, offsets, group, device)
            shares = final_shares(revise(weights, batch)[-1]).transpose(1, 2).cpu().numpy()
            filled = batch.filled.cpu().numpy() > 0
            found[batch.places[filled]] += (1 - own_part) * shares[filled]
    shares = np.zeros((len(found), n_classes), np.float32)
    np.put_along_axis(shares, np.repeat(windows.candidates, windows.lengths, axis=0), found, axis=1)
    return shares
