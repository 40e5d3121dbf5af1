"""What a reader would call a fault in pages that WeasyPrint has laid out. Each function lists those of one kind."""

import re
from itertools import pairwise


def kind(box):
    return type(box).__name__


def boxes(box, tag):
    """The outermost boxes of such elements."""
    if box.element_tag == tag:
        return [box]
    return [found for child in getattr(box, "children", ()) for found in boxes(child, tag)]


def text_of(box):
    return " ".join(" ".join(own.text for own in box.descendants() if kind(own) == "TextBox").split())


def classes(box):
    return box.element.get("class", "").split()


def body(page):
    return page._page_box.children[0]


def top_margin(page):
    return " ".join(text_of(box) for box in page._page_box.children if getattr(box, "at_keyword", "") == "@top-left")


def filled(page):
    """The share of the page's height down to its last line."""
    sheet = page._page_box
    bottom = max(box.position_y + box.height for box in body(page).descendants() if kind(box) == "LineBox")
    return (bottom - sheet.content_box_y()) / sheet.height


def overflows(page):
    """Text that leaves the page's margins, or its own table cell."""
    sheet = page._page_box

    def visit(box, left, right):
        if kind(box) == "TableCellBox":
            left, right = max(left, box.position_x), min(right, box.position_x + box.border_width())
        drawn = getattr(box, "text", "").strip() or "Replaced" in kind(box)
        if drawn and not left - 1 <= box.position_x <= box.position_x + box.width <= right + 1:
            yield getattr(box, "text", "image")
        for child in getattr(box, "children", ()):
            yield from visit(child, left, right)

    return list(visit(body(page), sheet.content_box_x(), sheet.content_box_x() + sheet.width))


def overflowing(pages):
    return [text for page in pages for text in overflows(page)] + [page for page in pages if filled(page) > 1.001]


def ending_early(pages):
    """Those, before the last, that have room for more on a quarter of the sheet."""
    unused = [(1 - filled(page)) * page._page_box.height / page.height for page in pages[:-1]]
    return [(number, round(share, 2)) for number, share in enumerate(unused, 1) if share > 0.25]


def stranded_headings(pages):
    """Those that end a page, alone or with only a lead, while their section goes on."""
    found = []
    for page, following in pairwise(pages):
        last, first = boxes(body(page), "section")[-1:], boxes(body(following), "section")[:1]
        if last and first and last[0].element is first[0].element:
            block = last[0].children[-1]
            found += [text_of(block)] if block.element_tag in ("h2", "h3") or "lead" in classes(block) else []
    return found


def wrongly_continued(pages):
    """A page says that a table or figure is continued if, and only if, it opens with the rest of it."""
    found, begun = [], set()
    for number, page in enumerate(pages, 1):
        parts = [box.element for tag in ("table", "figure") for box in boxes(body(page), tag)]
        expected = ""
        for part in begun.intersection(parts):
            if (caption := part.find("caption" if part.tag == "table" else "figcaption")) is not None:
                name, words = re.match(r"(\w+\s\d+)\S*(?: continued\.)? (.*)", "".join(caption.itertext())).groups()
                expected = " ".join(f"{name}, continued. {words[:60] if part.tag == 'table' else ''}".split())
        if not top_margin(page).startswith(expected) or (top_margin(page) and not expected):
            found.append((number, expected, top_margin(page)))
        begun.update(parts)
    return found


def wrapped_heads(pages):
    """Short ones: a long label may have to wrap."""
    heads = [head for page in pages for group in boxes(body(page), "thead") for head in boxes(group, "th")]
    wrapped = (head for head in heads if sum(kind(box) == "LineBox" for box in head.descendants()) > 1)
    return [text_of(head) for head in wrapped if len(text_of(head)) <= 18]


def lone_columns(pages):
    tables = (table.element for page in pages for table in boxes(body(page), "table"))
    captions = [(table.findtext("caption/b", ""), len(table.findall("colgroup/col"))) for table in tables]
    return [caption for caption, columns in captions if "continued" in caption and columns < 3]


def spilling(pages):
    """Page 1 holds the whole summary, and no numbered section."""
    summaries = [["summary" in classes(box) for box in boxes(body(page), "section")] for page in pages[:2]]
    if True not in summaries[0]:  # the overview of groups has none
        return []
    return [] if summaries[0] == [True] and True not in summaries[1] else summaries


KINDS = (overflowing, ending_early, stranded_headings, wrongly_continued, wrapped_heads, lone_columns, spilling)


def faults(pages):
    return {check.__name__: found for check in KINDS if (found := check(pages))}
