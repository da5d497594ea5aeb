version: 1
description: MRI magnitude images, whose values have no fixed scale. No mirror, as structures have sides.
steps:
  - rotation: {degrees: 15, axes: thickest, prob: 0.6}
  - rotation: {degrees: 6, prob: 0.3}
  - scaling: {factor: [0.9, 1.15], prob: 0.5}
  - translation: {distance: 0.03, units: fraction, prob: 0.3}
  - elastic: {magnitude: [0, 0.03], units: fraction, prob: 0.3}
  - blur: {sigma: [0.4, 0.9], prob: 0.2}
  - gamma: {gamma: [0.75, 1.35], prob: 0.4}
  - noise: {kind: rician, std: [0, 0.025], prob: 0.3}
  - contrast: {factor: [0.8, 1.2], prob: 0.3}
  - brightness: {shift: 0.05, prob: 0.2}
