version: 1
description: Radiographs. Varies positioning, exposure and processing. No mirror, which would move the heart.
steps:
  - rotation: {degrees: 8, prob: 0.6}
  - scaling: {factor: [0.92, 1.12], prob: 0.6}
  - translation: {distance: 0.04, units: fraction, prob: 0.5}
  - shear: {amount: 0.04, prob: 0.2}
  - one_of:
      - blur: {sigma: [0.4, 1.0], prob: 0.3}
      - sharpen: {radius: [1, 2], amount: [0.25, 1.0], prob: 0.4}
  - noise: {kind: poisson, std: [0.005, 0.025], per_channel: false, prob: 0.3}
  - gamma: {gamma: [0.75, 1.35], prob: 0.5}
  - contrast: {factor: [0.85, 1.12], prob: 0.4}
  - brightness: {shift: 0.05, prob: 0.3}
