from html.parser import HTMLParser
from urllib.parse import unquote

from labelling.painted import PaintModel, painted, write_table

from groundling.export.gallery import PAGE_LENGTH
from groundling.labelling.run import label

MARKUP = "<marquee x='y'>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def values(self, tag, attribute):
        return [attributes[attribute] for name, attributes in self.tags if name == tag]


def test_pages_run_from_the_least_certain_and_every_link_works(tmp_path):
    count = PAGE_LENGTH + 5
    for n in range(count):
        painted(strength=1 - n / 100, ship=(20, 10, 60, 50)).save(tmp_path / f"#{n}.png")
    painted().save(tmp_path / "unfound.png")
    rows = [(path.name, "a ship") for path in sorted(tmp_path.iterdir())]
    label(write_table(tmp_path / "captions.csv", rows), tmp_path / "out", model=PaintModel())
    shown = []
    for path in tmp_path / "out/gallery.html", tmp_path / "out/gallery/2.html":
        page = Page(path)
        shown.append(page.values("img", "alt"))
        for link in page.values("img", "src") + page.values("a", "href"):
            assert "#" not in link and (path.parent / unquote(link)).is_file()
    assert len(shown[0]) == PAGE_LENGTH
    assert shown[0] + shown[1] == ["unfound.png", *(f"#{n}.png" for n in reversed(range(count)))]


def test_text_stays_text(tmp_path):
    painted(ship=(20, 10, 60, 50)).save(tmp_path / f"{MARKUP}.png")
    rows = [(f"{MARKUP}.png", f"A ship. {MARKUP}"), (f"{MARKUP}gone.png", "a ship")]
    table = write_table(tmp_path / "captions.csv", rows)
    label(table, tmp_path / "out", model=PaintModel(), classes={"ship": MARKUP})
    page = Page(tmp_path / "out/gallery.html")
    assert "marquee" not in dict(page.tags)
    assert f"{MARKUP} 1.00" in page.text and f"{MARKUP}gone.png" in page.text
