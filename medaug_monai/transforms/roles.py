"""Which keys hold labels. The dtype cannot tell: MONAI loads labels as float32."""

from collections.abc import Sequence

from ..errors import InputError

Key = str | int


def find_labels(keys: Sequence[Key], label_keys: Sequence[Key] | None) -> tuple[Key, ...]:
    if label_keys is not None:
        if stray := [key for key in label_keys if keys and key not in keys]:
            raise InputError(f"label_keys: {stray} must also be in keys, {list(keys)}")
        return tuple(label_keys)
    labels = tuple(key for key in keys if looks_like_label(key))
    unknown = [key for key in keys if key not in labels and not _mentions(key, "image", "img")]
    if unknown and len(keys) > 1:
        raise InputError(
            f"the names {unknown} do not tell an image from a label; "
            "list the labels in label_keys, or pass label_keys=[] if there are none"
        )
    return labels


def looks_like_label(key: Key) -> bool:
    return _mentions(key, "label", "mask", "seg")


def _mentions(key: Key, *words: str) -> bool:
    return any(word in str(key).lower() for word in words)
