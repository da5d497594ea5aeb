"""The classic augmentations, and a preset for each modality."""

from pathlib import Path

from medaug_monai import hookimpl

_CLASSES = {
    "rotation": "RandRotationd",
    "mirror": "RandMirrord",
    "translation": "RandTranslationd",
    "scaling": "RandScalingd",
    "shear": "RandSheard",
    "elastic": "RandElasticd",
    "patch": "RandPatchd",
    "crop_pad": "RandCropPadd",
    "noise": "RandNoised",
    "blur": "RandBlurd",
    "sharpen": "RandSharpend",
    "brightness": "RandBrightnessd",
    "contrast": "RandContrastd",
    "gamma": "RandGammad",
    "hue_saturation": "RandHueSaturationd",
    "one_of": "RandOneOfd",
}


@hookimpl
def medaug_transforms() -> dict[str, str]:
    return {name: f"{__name__}.{name}:{class_name}" for name, class_name in _CLASSES.items()}


@hookimpl
def medaug_presets() -> dict[str, Path]:
    return {file.stem: file for file in (Path(__file__).parent / "presets").glob("*.yaml")}
