"""Annotation files: VIA 1 and 2, LabelMe, CVAT, IrisParseNet ini, and a plain CSV of circles."""

import configparser
import json
from collections.abc import Iterable
from pathlib import Path

from mrcnn_iris.data.annotations.circle_table import read_circle_table
from mrcnn_iris.data.annotations.cvat import read_cvat
from mrcnn_iris.data.annotations.ini import read_ini
from mrcnn_iris.data.annotations.labelme import read_labelme
from mrcnn_iris.data.annotations.shapes import Annotation
from mrcnn_iris.data.annotations.via import read_via, via_entries
from mrcnn_iris.errors import DatasetError
from mrcnn_iris.files import StrPath


def _read_json(file: Path) -> Iterable[Annotation]:
    document = json.loads(file.read_bytes())
    if isinstance(document, dict) and "shapes" in document:
        return [read_labelme(file, document)]
    return read_via(file, via_entries(document))


READERS = {".json": _read_json, ".xml": read_cvat, ".ini": read_ini, ".csv": read_circle_table}


def read_annotations(path: StrPath) -> list[Annotation]:
    """What a file says about each image; nothing if it is in none of our formats."""
    file = Path(path)
    reader = READERS.get(file.suffix.lower())
    try:
        return list(reader(file)) if reader else []
    except UnicodeError:
        raise DatasetError(f"{file}: not UTF-8 text; save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise DatasetError(f"{file}: not valid JSON: {error}") from None
    except (SyntaxError, configparser.Error) as error:
        raise DatasetError(f"{file}: not valid {file.suffix[1:]}: {' '.join(str(error).split())}") from None
    except (
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        OSError,
    ) as error:
        # A field of the wrong type fails in whichever way its first use does.
        place = ", ".join([str(file), *getattr(error, "__notes__", ())])
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DatasetError(f"{place}: {cause}") from error
