import errno
import os
import socket
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from helpers import contents, manifest
from medaug_monai import InputError, augment, generate, segment
from medaug_monai.augmenting.samples import Sample
from medaug_monai.files import output


class Killed(BaseException):
    pass


def fail_at(monkeypatch, number, error):
    """From that write on, each leaves half a file and fails."""
    writes, write = count(), Path.write_bytes

    def failing(path, content):
        if next(writes) < number:
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise error

    monkeypatch.setattr(Path, "write_bytes", failing)
    if isinstance(error, Killed):  # nothing tidies up
        monkeypatch.setattr(Path, "unlink", lambda *_, **__: None)


@pytest.mark.parametrize("error", [Killed(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("writes", [0, 1, 2, 9, 17, 18, 19, 20])
def test_a_broken_run_ends_as_an_unbroken_one(datalist, tmp_path, monkeypatch, error, writes):
    augment(datalist, tmp_path / "whole", "xray", copies=2)
    with monkeypatch.context() as patch:
        fail_at(patch, writes, error)
        with pytest.raises(type(error)):
            augment(datalist, tmp_path / "broken", "xray", copies=2)
    for partial in tmp_path.rglob("*.partial"):
        os.utime(partial, (0, 0))
    augment(datalist, tmp_path / "broken", "xray", copies=2)
    assert contents(tmp_path / "broken") == contents(tmp_path / "whole")


def test_resuming_skips_what_is_done_but_not_what_was_touched(datalist, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fail_at(patch, 7, Killed())
        with pytest.raises(Killed):
            augment(datalist, tmp_path, "xray", workers=1)
    [journal] = tmp_path.glob(".journal*")
    journal.write_bytes(journal.read_bytes() + b'{"version": 1, "st')
    (tmp_path / "labels/images__0_aug000.png").unlink()
    read, original = [], Sample.read
    monkeypatch.setattr(Sample, "read", lambda case, *rest: read.append(case.image.name) or original(case, *rest))
    augment(datalist, tmp_path, "xray", workers=1)
    assert read == ["images/0.png", "images/3.png"]
    assert len(manifest(tmp_path)) == 4


def test_an_edited_sample_is_noticed_when_resuming(datalist, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(output.Journal, "discard", lambda _: None)
        augment(datalist, tmp_path, "xray")
    (tmp_path / "labels/images__0_aug000.png").write_text("corrected")
    with pytest.raises(InputError, match="other content"):
        augment(datalist, tmp_path, "xray")


def test_a_dry_run_shows_the_pairs_and_the_space_and_writes_nothing(medaug, datalist, tmp_path, capsys):
    assert medaug(f"augment {datalist} out --recipe xray --copies 3 --dry-run") == 0
    shown = capsys.readouterr().out
    assert f"images/2.png  with  {datalist.parent}/labels/2.png" in shown
    assert not (tmp_path / "out").exists()
    augment(datalist, "out", "xray", copies=3)
    estimate = float(shown.partition("about ")[2].partition("kB")[0]) * 1000
    assert estimate == pytest.approx(sum(map(len, contents(tmp_path / "out").values())), rel=0.3)


COMMANDS = """
import sys
from medaug_monai.cli import app
from torch import distributed
bundle, datalist, out = sys.argv[1:]
# One group for the three commands, to spare two more starts of Python on each node.
distributed.init_process_group("gloo")
distributed.init_process_group = distributed.destroy_process_group = lambda *_, **__: None
app(f"augment {datalist} {out}/a --recipe xray --copies 3".split(), standalone_mode=False)
app(f"generate {bundle} {out}/g --count 5".split(), standalone_mode=False)
app(f"segment {bundle} {datalist} {out}/s".split(), standalone_mode=False)
"""


def test_two_torchrun_nodes_give_the_files_of_one_process(bundle, datalist, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "commands.py").write_text(COMMANDS)
    launch = f"-m torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port} --node-rank".split()
    job = tmp_path / "commands.py", bundle, datalist, tmp_path / "two"
    environment = os.environ | {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}
    nodes = [
        subprocess.Popen([sys.executable, *launch, node, *job], stdout=subprocess.PIPE, env=environment)
        for node in "01"
    ]
    augment(datalist, tmp_path / "one/a", "xray", copies=3)
    generate(bundle, tmp_path / "one/g", 5)
    segment(bundle, datalist, tmp_path / "one/s")
    assert [(node.communicate(timeout=600)[0].count(b"Wrote"), node.returncode) for node in nodes] == [(3, 0), (0, 0)]
    assert contents(tmp_path / "two") == contents(tmp_path / "one")
