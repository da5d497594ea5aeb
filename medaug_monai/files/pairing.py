"""Matches each image with its label by name, and never guesses."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

from ..errors import InputError
from .scan import Source
from .suffixes import split_suffix

# Words that say what a file is, not whose it is.
_LABEL_WORD = re.compile(r"(labels?(tr|ts)?|masks?|[a-z]*seg|segmentations?|gt|manual\d?|annotations?|1stho|2ndho)")
_IMAGE_WORD = re.compile(r"(images?(tr|ts)?|imgs?|imaging|inputs?|volumes?)")
_LABEL_PHRASE = re.compile(r"ground[\W_]?truth|\b(1st|2nd)_manual(?=/)")
_WORD_BREAK = re.compile(r"[\W_]+|(?:(?<=image)|(?<=img)|(?<=label)|(?<=mask))(?=\d)|(?<=\d)(?=mask|label|seg)")
_IMAGE_ENDING = ("0000", "training", "test")  # nnU-Net's first channel; DRIVE
_SHOWN = 5

Words = tuple[str, ...]


def _words(name: str) -> list[str]:
    name = _LABEL_PHRASE.sub("_gt_", unicodedata.normalize("NFC", name).casefold())
    return [word for word in _WORD_BREAK.split(name) if word]


def _identity(name: str) -> Words:
    return tuple(word for word in _words(name) if not (_LABEL_WORD.fullmatch(word) or _IMAGE_WORD.fullmatch(word)))


def _stem(source: Source) -> str:
    return split_suffix(source.name)[0]


def _folder(source: Source) -> Words:
    return _identity(source.name.rpartition("/")[0])


def has_label_word(name: str) -> bool:
    return any(map(_LABEL_WORD.fullmatch, _words(name)))


def is_named_as_label(source: Source) -> bool:
    return has_label_word(_stem(source))


def _own_names(image: Source) -> list[Words]:
    identity = _identity(_stem(image))
    return [identity, identity[:-1]] if identity[-1:] and identity[-1] in _IMAGE_ENDING else [identity]


def separate(images: list[Source], labels: list[Source]) -> tuple[list[Source], list[Source]]:
    """Where the two sets overlap, as in one folder of both, each file keeps a single role."""
    label_files = {label.files[0].resolve() for label in labels}
    only_images = [image for image in images if image.files[0].resolve() not in label_files]
    if only_images:
        return only_images, labels
    named_labels = [label for label in labels if is_named_as_label(label)]
    label_files = {label.files[0].resolve() for label in named_labels}
    only_images = [image for image in images if image.files[0].resolve() not in label_files]
    if not (only_images and named_labels):
        raise InputError("the images and --labels are the same files, and their names do not tell which are labels")
    return only_images, named_labels


def _second_labels(owners: dict[Source, Source], labels: Sequence[Source]) -> list[str]:
    """`a_mask_1` or `a_mask_corrected` beside `a_mask` may be another lesion, or the right one."""
    used = {tuple(_words(_stem(label))): image for label, image in owners.items()}
    problems = []
    for label in (label for label in labels if label not in owners):
        words = tuple(_words(_stem(label)))
        starts = (words[:end] for end in range(1, len(words)) if _LABEL_WORD.fullmatch(words[end - 1]))
        problems += [f"{label} may be a second label of {used[start].name}" for start in starts if start in used]
    return problems


def pair(images: Sequence[Source], labels: Sequence[Source]) -> list[Source]:
    """The label of each image: the one whose path is the same, but for letter case, suffix and words like `mask`.

    An image that is alone in its folder may also take a label there that has no name of its own, like `mask.nii`.
    """
    by_identity = defaultdict(list)
    for label in labels:
        by_identity[_identity(_stem(label))].append(label)
    per_folder = Counter(map(_folder, images))
    problems, chosen = [], []
    owners: dict[Source, Source] = {}
    for image in images:
        found = [label for words in _own_names(image) for label in by_identity.get(words, ())]
        if not found and per_folder[_folder(image)] == 1:
            found = by_identity.get(_folder(image), [])
        if not found:
            problems.append(
                f"{image} has no label: looked for {_stem(image)!r} with any suffix, and with or without words "
                f"such as label, mask or seg, among {len(labels)} files like {labels[0].name}"
            )
        elif len(found) > 1:
            problems.append(f"{image} has several possible labels: {', '.join(label.name for label in found)}")
        elif (owner := owners.setdefault(found[0], image)) is not image:
            problems.append(f"{found[0]} could be the label of {owner.name} or of {image.name}")
        chosen += found
    problems = problems or _second_labels(owners, labels)
    if problems:
        more = [f"and {len(problems) - _SHOWN} more"] if len(problems) > _SHOWN else []
        advice = "Narrow the files with a quoted glob, or list the pairs in a datalist."
        raise InputError("\n".join([*problems[:_SHOWN], *more, advice]))
    return chosen
