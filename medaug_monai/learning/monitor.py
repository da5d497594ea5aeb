"""What a person sees of a run: the progress bar, TensorBoard's curves, and sample grids."""

import io
import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from ..files.writing import write_whole


def as_grid(samples: Tensor, columns: int = 4) -> np.ndarray:
    """From (count, channels, x, y) between 0 and 1, to rows of RGB bytes."""
    tiles = samples.float().nan_to_num().clamp(0, 1).cpu()
    tiles = tiles if tiles.shape[1] == 3 else tiles[:, [0, 0, 0]]
    tiles = torch.cat([tiles, tiles.new_zeros(-len(tiles) % columns, *tiles.shape[1:])])
    rows = tiles.unflatten(0, (-1, columns)).permute(0, 4, 1, 3, 2)
    return rows.flatten(2, 3).flatten(0, 1).mul(255).round().byte().numpy()


class Monitor:
    def __init__(self, folder: Path, first_step: int, progress: float) -> None:
        self._folder = folder
        self._curves = SummaryWriter(str(folder), purge_step=first_step + 1)  # a killed run logged past its checkpoint
        layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        self._bar = tqdm(desc=folder.name, total=1, initial=min(progress, 1), bar_format=layout, smoothing=0)

    def plot(self, step: int, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._curves.add_scalar(name, value, step)

    def report(self, step: int, progress: float, losses: dict[str, float]) -> None:
        self.plot(step, losses)
        self._bar.set_postfix_str(f"step {step}, loss {math.fsum(losses.values()):.3g}", refresh=False)
        self._bar.update(min(progress, 1) - self._bar.n)

    def show(self, step: int, samples: Tensor) -> None:
        grid, stream = as_grid(samples), io.BytesIO()
        Image.fromarray(grid).save(stream, "JPEG", quality=90)
        write_whole(self._folder / "samples" / f"{step:07}.jpg", stream.getvalue())
        stride = -(-grid.shape[1] // 1024)
        self._curves.add_image("samples", grid[::stride, ::stride], step, dataformats="HWC")

    def close(self) -> None:
        self._bar.close()
        self._curves.close()
