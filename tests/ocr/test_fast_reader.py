import random

import pytest
from PIL import Image, ImageDraw, ImageOps

from showtell.jobs import Job
from showtell.media.identify import identify
from showtell.messages import Source
from showtell.ocr import layout
from showtell.ocr.lines import Line, Placed
from showtell.ocr.page import Status
from support import made, pages
from support.pages import EVENING, HARBOUR, MARKET, PRICES, PROSE, TRUTH
from support.scoring import character_error

CHANGES = {
    "clean": lambda image: image,
    "sideways": lambda image: image.rotate(90, expand=True),
    "upside down": lambda image: image.rotate(180),
    "other side": lambda image: image.rotate(270, expand=True),
    "skewed": lambda image: image.rotate(7, Image.Resampling.BICUBIC, True, fillcolor="white"),
    "very skewed": lambda image: image.rotate(
        -32, Image.Resampling.BICUBIC, True, fillcolor="white"
    ),
    "photographed": pages.photographed,
    "dark mode": ImageOps.invert,
    "low contrast": lambda image: image.point(lambda value: 170 + value // 12),
}


@pytest.fixture
def scan(reader, tmp_path):
    def make(*boxes, height=420, dpi=150, **style):
        image = pages.scan(pages.pdf(tmp_path / "page.pdf", *boxes, **style), dpi)
        return image.crop((0, 0, image.width, height * dpi // 72))

    return make


@pytest.mark.parametrize("change", CHANGES)
def test_paragraphs_come_out_whole_however_the_page_lies(read, scan, change):
    _, page = read(CHANGES[change](scan((PROSE, 60, 60, 470), height=300)))
    assert character_error(page.text, TRUTH) < 0.005
    assert [len(block.split("\n")) for block in page.text.split("\n\n")] == [1, 1, 1]
    assert page.turn == {"sideways": 270, "upside down": 180, "other side": 90}.get(change, 0)
    assert not page.flag


@pytest.mark.parametrize("change", ["clean", "skewed", "photographed", "sideways"])
def test_columns_are_read_in_order_between_what_spans_them(read, scan, change):
    title, footer = (
        "A report on three parts of one day in the town",
        "Printed for the people of the town by its own council in the autumn",
    )
    columns = [(text, 40 + 175 * at, 90, 165) for at, text in enumerate((HARBOUR, MARKET, EVENING))]
    image = scan((f"<h2>{title}</h2>", 80, 40, 470), *columns, (footer, 100, 250, 470), height=300)
    assert (
        character_error(read(CHANGES[change](image))[1].text, f"{title} {TRUTH} {footer}") < 0.005
    )


@pytest.mark.parametrize("change", ["clean", "skewed", "photographed"])
def test_a_table_keeps_its_rows_and_its_empty_cells(read, scan, change):
    _, page = read(
        CHANGES[change](scan((f"<p>{HARBOUR}</p>{pages.table(PRICES)}", 60, 60, 470), height=300))
    )
    assert [row.split("\t") for row in page.text.split("\n\n")[-1].split("\n")] == PRICES


def test_a_form_with_long_answers_stays_in_rows(read, scan):
    rows = [
        ["Place of the meeting", "The small room behind the library"],
        ["Reason for the request", "Repairs to the roof and windows"],
        ["Person to be informed", "The keeper of the town records"],
        ["Date of the next review", "Early in the coming spring"],
    ]
    assert [
        row.split("\t") for row in read(scan((pages.table(rows), 40, 40, 560)))[1].text.split("\n")
    ] == rows


@pytest.mark.parametrize("dpi", [96, 300])
def test_small_print_on_a_whole_page_with_a_large_heading(read, scan, dpi):
    image = scan(
        ('<h1 style="font-size: 40px">Notice</h1>', 60, 60, 400),
        (PROSE, 60, 600, 470),
        points=8,
        height=842,
        dpi=dpi,
    )
    assert character_error(read(image)[1].text, f"Notice {TRUTH}") < 0.01


def test_a_thin_strip_and_a_single_word(read):
    strip = made.page([HARBOUR[:92]], (900, 100), 16).crop((58, 60, 900, 82))
    assert read(strip)[1].text == HARBOUR[:92]
    assert read(made.page(["69.90"], (200, 140)))[1].text == "69.90"


def test_a_very_long_screenshot_loses_no_line(read):
    image, lines = (
        Image.new("RGB", (600, 12_000), "white"),
        [f"Message number {n}" for n in range(100, 178)],
    )
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((20, 20 + row * 153), line, font=made.font(16), fill="black")
    assert [line for line in read(image)[1].text.split("\n") if line] == lines


@pytest.mark.parametrize(
    "text",
    [
        "مرحبا بكم في المدينة القديمة حيث الأسواق والمقاهي والحدائق الجميلة",
        "यह एक छोटा सा शहर है जहाँ हर सुबह बाज़ार लगता है और लोग मिलते हैं",
        "זוהי עיר קטנה שבה השוק נפתח בכל בוקר והאנשים נפגשים בכיכר",
        "Это маленький город, где каждое утро открывается рынок и встречаются люди",
        "นี่คือเมืองเล็ก ๆ ที่มีตลาดทุกเช้าและผู้คนมาพบกันที่ลานกว้าง",
    ],
    ids=["arabic", "hindi", "hebrew", "russian", "thai"],
)
def test_a_script_that_it_cannot_read_is_flagged(read, scan, text):
    _, page = read(scan((f"<p>{text}</p>" * 3, 60, 60, 470), height=200))
    assert "model reader" in page.flag or character_error(page.text, f"{text} " * 3) < 0.02


def test_blank_pages_and_plain_pictures_invent_nothing(read, tmp_path):
    for picture in (
        made.page([]),
        Image.new("RGB", (1, 1)),
        made.shape(tmp_path / "a.png"),
        made.noise(tmp_path / "b.png", (640, 480)),
    ):
        assert read(picture)[1].status is Status.BLANK


def test_one_small_word_on_a_large_page_is_found(read):
    assert read(made.page(["Page one"], (3300, 4600), 36))[1].text == "Page one"


def test_a_glance_tells_print_from_a_photograph(reader, scan, tmp_path):
    small_print = pages.photographed(scan((PROSE * 3, 60, 60, 470), points=8, height=842, dpi=200))
    grainy = Image.merge("RGB", [Image.effect_noise((640, 480), 60) for _ in range(3)])
    for image, holds_writing in ((small_print, True), (grainy, False)):
        image.save(path := tmp_path / "photo.jpg")
        assert reader.glance(Source(path, identify(path)), Job()) is holds_writing


def test_word_boxes_lie_on_their_words_also_on_a_turned_page(read, reader):
    source, page = read(
        made.page(["Red green yellow purple", "Second line of words"]).rotate(90, expand=True)
    )
    word = next(word for word in page.words if word.text == "yellow")
    assert page.text[word.start : word.end] == "yellow"
    assert reader.region(source, 0, word.box, Job()) == "yellow"


def test_any_layout_gives_every_word_once_at_its_offset():
    generator = random.Random(0)
    for _ in range(100):
        lines, names = [], []
        for number in range(generator.randrange(1, 60)):
            x, y, height = (
                generator.choice((0, 300, 600, generator.random() * 900)),
                generator.random() * 500,
                generator.uniform(8, 20),
            )
            texts = [f"word{'x' * n}{number}" for n in range(generator.randrange(1, 6))]
            names += texts
            lines.append(
                Line(
                    tuple(
                        Placed(t, x + 50 * n, y, x + 50 * n + 45, y + height, (0, 0, 1, 1))
                        for n, t in enumerate(texts)
                    )
                )
            )
        text, words = layout.compose(lines)
        assert sorted(text.split()) == sorted(names)
        assert all(text[word.start : word.end] == word.text for word in words)
