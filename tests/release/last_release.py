"""The manual, the examples and the stored files of the last release. See make_archive.py."""

import re
import tarfile
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

_FOLDER = TemporaryDirectory(prefix="bfm-release-")


@cache
def unpacked():
    with tarfile.open(Path(__file__).with_name("0d4cbf1.tar.xz")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(_FOLDER.name)
    return Path(_FOLDER.name)


def page(name):
    return (unpacked() / "docs" / f"{name}.md").read_text()


def manual():
    return "\n".join(path.read_text() for path in sorted(unpacked().glob("docs/*.md")))


def blocks(text, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M)
    return [code.replace("\\\n", "") for kind, code in found if re.fullmatch(language, kind)]
