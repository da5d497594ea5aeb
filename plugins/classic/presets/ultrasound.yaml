version: 1
description: B-mode frames with axis 0 horizontal, as MONAI loads them. The probe stays at the top.
steps:
  - mirror: {axes: 0, prob: 0.5}
  - rotation: {degrees: 8, prob: 0.5}
  - scaling: {factor: [0.9, 1.15], prob: 0.5}
  - translation: {distance: 0.05, units: fraction, axes: 0, prob: 0.5}
  - elastic: {magnitude: [0, 0.025], units: fraction, prob: 0.3}
  - noise: {kind: speckle, std: [0.05, 0.2], per_channel: false, prob: 0.4}
  - blur: {sigma: [0.5, 1.2], prob: 0.4}
  - gamma: {gamma: [0.7, 1.3], prob: 0.6}
  - contrast: {factor: [0.85, 1.2], prob: 0.4}
