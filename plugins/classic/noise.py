from dataclasses import dataclass
from typing import ClassVar

from numpy.random import Generator

from medaug_monai import Grid, ImageView, InputError, Noise, NoiseKind, NonNegativeRange, Params, Pointwise


@dataclass(eq=False, kw_only=True)
class RandNoised(Pointwise):
    """Adds Gaussian, Poisson, salt-and-pepper, speckle or Rician noise; each image gets its own field.

    The signal is the height above the bottom of the value range, so air at -1000 HU counts as none. Gaussian noise is
    the same everywhere. Poisson noise counts `1 / std**2` photons at the top of the range, and speckle multiplies the
    signal, so both reach `std` there. Rician noise is the magnitude of a complex signal, as in MRI.

    Args:
        kind: `gaussian`, `poisson`, `salt_and_pepper`, `speckle` or `rician`.
        std: The standard deviation, as a fraction of the value range. By default 0 to 0.05.
        amount: For salt and pepper instead: the share of voxels set to an end of the range. By default 0 to 0.02.
        per_channel: Whether channels get independent noise. Turn it off for grey pictures stored as RGB.
    """

    kind: NoiseKind = "gaussian"
    std: NonNegativeRange | None = None
    amount: NonNegativeRange | None = None
    per_channel: bool = True

    example: ClassVar = {"std": (0.08, 0.1)}
    neutral: ClassVar = {"std": 0}

    def check(self) -> None:
        used, unused = ("amount", "std") if self.kind == "salt_and_pepper" else ("std", "amount")
        if getattr(self, unused) is not None:
            raise InputError(f"{unused}: {self.kind} noise takes {used} instead")
        if self.amount and self.amount[1] > 1:
            raise InputError(f"amount: a share is at most 1, not {self.amount[1]:g}")

    def sample(self, rng: Generator, grid: Grid) -> Params:
        seed = int(rng.integers(2**53))
        if self.kind == "salt_and_pepper":
            return {"amount": rng.uniform(*self.amount or (0, 0.02)), "seed": seed}
        return {"std": rng.uniform(*self.std or (0, 0.05)), "seed": seed}

    def operation(self, image: ImageView, seed: int, std: float = 0, amount: float = 0) -> Noise:
        return Noise(self.kind, std or amount, image.low, image.span, seed, image.stream, self.per_channel)
