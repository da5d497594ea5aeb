"""Two-stage generation of labelled images (a label map, then its image), and its one-stage baseline."""

from medaug_monai import hookimpl


@hookimpl
def medaug_transforms() -> dict[str, str]:
    return {
        "two_stage": f"{__name__}.transforms:RandTwoStaged",
        "label_to_image": f"{__name__}.transforms:RandLabelToImaged",
    }


@hookimpl
def medaug_families() -> dict[str, str]:
    return {
        "two_stage": f"{__name__}.two_stage:TwoStage",
        "label_to_image": f"{__name__}.label_to_image:LabelToImage",
        "one_stage": f"{__name__}.one_stage:OneStage",
    }
