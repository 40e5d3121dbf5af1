"""The text of every file in an output folder."""

import openpyxl
import pypdf


def everything(folder):
    texts = []
    for path in (path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".pdf":
            texts += [page.extract_text() for page in pypdf.PdfReader(path).pages]
        elif path.suffix == ".xlsx":
            texts += [str(list(sheet.values)) for sheet in openpyxl.load_workbook(path)]
        else:
            texts.append(path.read_text("utf-8"))
    return "\n".join(texts)
