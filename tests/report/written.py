"""The text of every file in an output folder."""

import zipfile

import openpyxl
import pypdf
from docx.oxml.parser import parse_xml
from PIL import Image


def _word(path):
    """Its words, with those that are never shown: descriptions, links and properties."""
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith((".xml", ".rels")):
                for element in parse_xml(archive.read(name)).iter():
                    yield from filter(None, (element.get("descr"), element.get("Target")))
                    if not len(element) and element.text:
                        yield element.text


def everything(folder):
    texts = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".pdf":
            reader = pypdf.PdfReader(path)
            texts += [reader.metadata.title or "", *(page.extract_text() for page in reader.pages)]
        elif path.suffix == ".xlsx":
            texts += [str(list(sheet.values)) for sheet in openpyxl.load_workbook(path)]
        elif path.suffix == ".docx":
            texts += _word(path)
        elif path.suffix == ".png":
            with Image.open(path) as image:
                texts += image.text.values()
        else:
            texts.append(path.read_text("utf-8"))
    return "\n".join(texts)
