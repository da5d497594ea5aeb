"""An output folder. Nothing that someone else wrote or edited is ever replaced."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from .journal import Journal, stamps
from .scan import Scan, Source
from .suffixes import split_suffix
from .writing import write_new, write_whole

VERSION = 1
FOLDERS = {"image": "images", "label": "labels", "fov": "fov"}
_JOB_FILE = ".medaug.json"
_MANIFEST, _DATALIST = "manifest.jsonl", "dataset.json"


def is_output_folder(path: Path) -> bool:
    return (path / _JOB_FILE).is_file()


def flat_stems(sources: Sequence[Source]) -> list[str]:
    """Output names in one flat folder. Sources that differ only in their suffix keep it as part of the name."""
    stems = [split_suffix(source.name)[0].replace("/", "__") for source in sources]
    counts = Counter(stem.casefold() for stem in stems)
    owners: dict[str, Source] = {}
    for index, source in enumerate(sources):
        if counts[stems[index].casefold()] > 1:
            stems[index] += split_suffix(source.name)[1].replace(".", "_")
        if (owner := owners.setdefault(stems[index].casefold(), source)) is not source:
            raise InputError(f"{owner} and {source} would be written to the same file; rename one")
    return stems


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class OutputFolder:
    """Holds the samples of one `job`: its recipe and seed. Running the job again adds what is missing."""

    def __init__(self, path: Path, job: dict[str, Any]) -> None:
        self.path, self._job = path, json.loads(json.dumps(job))
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, and the output needs a folder")
        self._digests: list[str] = self._earlier_digests() if is_output_folder(path) else []
        for index in (path / _MANIFEST, path / _DATALIST):
            if index.exists() and _digest(index.read_bytes()) not in self._digests:
                raise InputError(f"{index} was written or edited by someone else; choose another output folder")
        lines = (path / _MANIFEST).read_bytes().splitlines() if (path / _MANIFEST).exists() else []
        self._entries = {entry["image"]: entry for entry in map(json.loads, lines)}
        self._claimed, self._journal = is_output_folder(path), Journal(path)
        self._done = {note["stem"]: note for note in self._journal.notes()} if self._claimed else {}

    def _earlier_digests(self) -> list[str]:
        try:
            earlier = json.loads((self.path / _JOB_FILE).read_bytes())
            same_job = (earlier["version"], earlier["job"]) == (VERSION, self._job)
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self.path / _JOB_FILE} is damaged; choose another output folder") from error
        if not same_job:
            raise InputError(
                f"{self.path} holds samples of another recipe, bundle or seed; choose another output folder"
            )
        return earlier["indexes"]

    def _write_job(self) -> None:
        job = {"version": VERSION, "job": self._job, "indexes": self._digests}
        write_whole(self.path / _JOB_FILE, json.dumps(job).encode())

    def _stamps(self, names: Sequence[str], sources: Sequence[Source]) -> list[list[int]]:
        return stamps([*(self.path / name for name in names), *(file for source in sources for file in source.files)])

    def source_names(self) -> set[str]:
        return {
            entry["source"] for entry in (*self._entries.values(), *(note["entry"] for note in self._done.values()))
        }

    def holds(self, stem: str, sources: Sequence[Source]) -> bool:
        """Whether an unfinished run wrote this sample, and neither its files nor its sources have changed since."""
        with suppress(KeyError, OSError):
            note = self._done[stem]
            if note["stamps"] == self._stamps(note["files"], sources):
                self._entries[note["entry"]["image"]] = note["entry"]
                return True
        return False

    def add(self, stem: str, scans: dict[str, Scan], details: dict[str, Any], sources: Sequence[Source] = ()) -> None:
        """One sample: a scan for each role. Further channel files have the roles `image1`, `image2` and so on."""
        channels = [role for role in scans if role.startswith("image")]
        stems = {role: f"{FOLDERS[role]}/{stem}" for role in FOLDERS}
        if len(channels) > 1:
            stems |= {role: f"{FOLDERS['image']}/{stem}_{number:04}" for number, role in enumerate(channels)}
        names = {role: stems[role] + scan.encoder.suffix for role, scan in scans.items()}
        contents = {names[role]: scan.encoder.encode(scan) for role, scan in scans.items()}
        if not self._claimed:  # not before, so that a job which wrote nothing leaves the folder free
            self._write_job()
            self._claimed = True
        # What exists is compared first. Then the image comes last, so that it never appears without its label.
        for name in sorted(contents, key=lambda name: (not (self.path / name).exists(), name == names["image"])):
            write_new(self.path / name, contents[name])
        entry: dict[str, Any] = {"version": VERSION, "image": None, "label": None} | {
            role: names[role] for role in FOLDERS if role in names
        }
        entry |= {"channels": [names[role] for role in channels]} if len(channels) > 1 else {}
        self._entries[names["image"]] = entry = entry | details
        files = list(contents)
        self._journal.append({"stem": stem, "entry": entry, "files": files, "stamps": self._stamps(files, sources)})

    def write_indexes(self, finished: bool) -> None:
        """Of all ranks' samples. A finished job needs its journal no more."""
        notes = [note for note in self._journal.notes() if (self.path / note["entry"]["image"]).exists()]
        self._entries |= {note["entry"]["image"]: note["entry"] for note in notes}
        entries = [self._entries[name] for name in sorted(self._entries)]
        if not entries:
            return
        columns = "image", "label", "fov", "group"
        listed = (entry | {"image": entry.get("channels", entry["image"])} for entry in entries)
        training = [{column: entry[column] for column in columns if entry.get(column) is not None} for entry in listed]
        datalist = {"description": "Made by medaug-monai", "numTraining": len(training), "training": training}
        indexes = {
            _MANIFEST: "".join(json.dumps(entry) + "\n" for entry in entries).encode(),
            _DATALIST: json.dumps(datalist, indent=1).encode(),
        }
        # Digests first: after a kill in between, the old and the new indexes are both known as ours.
        self._digests = sorted({*self._digests, *map(_digest, indexes.values())})
        self._write_job()
        for name, content in indexes.items():
            write_whole(self.path / name, content)
        self._digests = sorted(map(_digest, indexes.values()))
        self._write_job()
        if finished:
            self._journal.discard()
