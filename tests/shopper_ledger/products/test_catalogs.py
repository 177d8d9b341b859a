import gzip
import json
import re
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest
from click.testing import CliRunner

from shopper_ledger.cli import main
from shopper_ledger.feeds.files import BadFile
from shopper_ledger.products.formats import products

FILES = Path(__file__).parent / "files"
TSV, RSS, SHOPIFY = (
    (FILES / name).read_text("utf-8") for name in ("merchant.tsv", "merchant.xml", "shopify.csv")
)
NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:g="http://base.google.com/ns/1.0">{}</feed>'
NEW_NAMES = {
    "Handle": "URL handle",
    "Body (HTML)": "Description",
    "Published": "Published on online store",
    "Variant Inventory Tracker": "Inventory tracker",
    "Variant Inventory Qty": "Inventory quantity",
    "Variant Inventory Policy": "Continue selling when out of stock",
    "Variant Price": "Price",
    "Option1 Name": "Option1 name",
    "deny": "DENY",
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "catalog").write_bytes(content.encode() if isinstance(content, str) else content)
        found = products(tmp_path / "catalog", NOW)
        return [product.model_dump(exclude_defaults=True) for product in found]

    return read


def tsv(*rows):
    rows = [{"id": str(n), "title": "Lamp", "availability": "in_stock"} | row for n, row in enumerate(rows)]
    return "".join("\t".join(cells) + "\n" for cells in [rows[0], *(row.values() for row in rows)])


def test_merchant_variants_are_one_product_of_what_is_in_stock(read, capsys):
    shoes, lamp, tent = read(TSV)
    assert shoes == {
        "id": "trail",
        "title": "Fleetmoor Trail Shoes - Red",
        "description": ["Grips wet rock & mud.", "Mesh upper"],
        "details": ["Department: Women", "Color: Red", "Size: 8, 9"],
        "categories": ["Shoes", "Running Shoes"],
        "store": "Fleetmoor",
        "price": 79.5,
    }
    assert (lamp["description"], lamp["price"]) == (['A 12" arm, in brass'], 1299)
    assert tent["title"] == "Ridge Tent (backorder)"
    assert "1 product left out as out of stock." in capsys.readouterr().err


@pytest.mark.parametrize(
    "content",
    [
        RSS,
        gzip.compress(RSS.replace("\n", "").encode()),
        RSS.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        RSS.replace("UTF-8", "UTF-16").encode("utf-16"),
        ATOM.format(re.sub(r"(?s).*</title>\n(?=<item>)|</channel>.*", "", RSS))
        .replace("<item>", "<entry><id>tag:shop</id>")
        .replace("</item>", "</entry>")
        .replace("description>", "summary>"),
        gzip.compress(("\ufeff" + TSV.replace("\n", "\r\n")).encode()),
        "Our products\n\n" + TSV.replace("item_group_id", "Item group ID").replace("\t", "|"),
        TSV.replace('A 12" arm, in brass', '"A 12"" arm, in brass\n"'),
    ],
    ids=["rss", "one line", "latin-1", "utf-16", "atom", "windows", "titled pipes", "quoted"],
)
def test_every_form_of_a_merchant_feed_reads_alike(read, content):
    assert read(content) == read(TSV)


def test_highlights_and_details_read_alike_packed_and_repeated(read):
    packed = {"product_highlight": '"Warm, dim light","Folds"', "product_detail": "Size:Ratio:16:9,:Bulb:E27"}
    detail = "<g:product_detail>{}<g:attribute_name>{}</g:attribute_name> <g:attribute_value>{}"
    detail += "</g:attribute_value></g:product_detail>"
    entry = (
        "<entry><id>0</id><title>Lamp</title><g:product_highlight>Warm, dim light</g:product_highlight>"
        "<g:product_highlight>Folds</g:product_highlight>"
        f"{detail.format('<g:section_name>Size</g:section_name>', 'Ratio', '16:9')}"
        f"{detail.format('', 'Bulb', 'E27')}</entry>"
    )
    [lamp] = read(tsv(packed))
    assert (lamp["features"], lamp["details"]) == (["Warm, dim light", "Folds"], ["Ratio: 16:9", "Bulb: E27"])
    assert read(ATOM.format(entry)) == [lamp]


def test_unquoted_title_may_begin_with_a_quote(read):
    assert read(tsv({"title": '"Best Dad" Mug &amp; Lid'}))[0]["title"] == '"Best Dad" Mug & Lid'


@pytest.mark.parametrize(
    ("html", "lines"),
    [
        ("Oats\nNo nuts, <5 g sugar", ["Oats", "No nuts, <5 g sugar"]),
        ("pea<b>nut</b>&nbsp;oil<br/>milk<script>x()</script>", ["peanut oil", "milk"]),
        ("<table><tr><td>Wool</td><td>80%</td></tr></table><![oops]>", ["Wool 80%"]),
    ],
)
def test_description_becomes_its_visible_text(read, html, lines):
    assert read(tsv({"description": f'"{html}"'}))[0]["description"] == lines


@pytest.mark.parametrize(
    ("text", "price"),
    [
        ("1,299.50 USD", 1299.5),
        ("1.299,50 EUR", 1299.5),
        ("1 299,5 €", 1299.5),
        ("INR 1,29,999", 129999),
        ("1.250 KWD", 1.25),
        ("$15", 15),
        ("0.00 USD", None),
    ],
)
def test_price_is_read_as_shops_write_it(read, text, price):
    assert read(tsv({"price": text}))[0].get("price") == price


@pytest.mark.parametrize(
    ("dates", "price"),
    [
        ("2027-03-01/2027-03-10", 8),
        ("2027-03-01T00:00Z/2027-03-10T11:59Z", 10),
        ("2027-03-01T00:00-0800 / 2027-03-10T05:00-0800", 8),
        ("2027-03-11/2027-03-20", 10),
    ],
)
def test_sale_price_holds_only_within_its_dates(read, dates, price):
    [lamp] = read(tsv({"price": "10 USD", "sale_price": "8 USD", "sale_price_effective_date": dates}))
    assert lamp["price"] == price


def test_gaps_among_sizes_and_colours_are_said(read):
    held = [("Red", "8"), ("Red", "9"), ("Blue", "9")]
    rows = [{"item_group_id": "g", "title": f"Boots ({c}, {s})", "color": c, "size": s} for c, s in held]
    [boots] = read(tsv(*rows))
    assert (boots["title"], boots["description"]) == ("Boots", ["Only as Red in 8, 9; Blue in 9"])


def test_words_of_one_variant_alone_are_kept(read):
    rows = [
        {"item_group_id": "g", "title": f"{n} Bar", "description": f"With {n}s"} for n in ("Oat", "Peanut")
    ]
    assert read(tsv(*rows))[0]["description"] == ["With Oats", "With Peanuts", "Oat Bar", "Peanut Bar"]


def test_item_for_the_group_itself_does_not_put_it_in_stock(read):
    variant = {"item_group_id": "0", "availability": "out_of_stock"}
    assert read(tsv({"item_group_id": ""}, variant)) == []


def test_merchant_feed_with_handles_keeps_its_availability(read):
    assert read(tsv({"handle": "lamp", "availability": "out_of_stock"})) == []


def test_shopify_export_gives_what_the_shop_shows_and_has(read, capsys):
    shoes, bars, tent = read(SHOPIFY)
    assert shoes == {
        "id": "trail",
        "title": "Trail Shoes",
        "description": ["Grips wet rock & mud."],
        "details": ["Tags: trail", "Color: Red", "Size: 8, 9"],
        "categories": ["Apparel & Accessories", "Shoes", "Running Shoes"],
        "store": "Fleetmoor",
        "price": 79.5,
    }
    assert (bars["details"], bars["categories"]) == (["Allergen information: peanuts, milk"], ["Snacks"])
    assert tent["title"] == "Ridge Tent (backorder)"
    assert "2 products left out as not published; 1 product left out as out of" in capsys.readouterr().err


def test_shopifys_new_names_read_as_the_old(read):
    assert read(re.sub("|".join(map(re.escape, NEW_NAMES)), lambda old: NEW_NAMES[old[0]], SHOPIFY)) == read(
        SHOPIFY
    )


def test_export_that_went_through_a_data_frame_keeps_its_sizes_and_allergens(read):
    saved = SHOPIFY.replace(",9,", ",9.0,").replace("product.metafields.", "Product Metafields ")
    assert read(saved) == read(SHOPIFY)


def test_export_without_quantities_is_offered_and_says_so(read, capsys):
    assert len(read("Handle,Title,Variant Inventory Tracker,Variant Price\nmug,Mug,shopify,9.00\n")) == 1
    assert "1 product offered with no word on stock" in capsys.readouterr().err


BAD = {
    "line 3: price is '1.299 EUR'. That point may": tsv({"price": "5 EUR"}, {"price": "1.299 EUR"}),
    "line 3: price is '5 EUR'. Other prices are in USD": tsv({"price": "5 USD"}, {"price": "5 EUR"}),
    "line 2: price is '-5'": tsv({"price": "-5"}),
    "line 2: availability is 'soon'. It must be one of: in_stock": tsv({"availability": "soon"}),
    "line 2: sale_price_effective_date is 'May'": tsv(
        {"sale_price": "1", "sale_price_effective_date": "May"}
    ),
    "line 3: id is 'a'. So is that on line 2": tsv({"id": "a"}, {"id": "a"}),
    "line 2: has an item with no id": tsv({"id": ""}),
    "line 2: has an item with no title": tsv({"title": ""}),
    "line 2: has more cells than the header's 3": tsv({"title": "Desk\tLamp"}),
    'line 2: has a quote (") that is not closed': tsv({"title": '"Lamp'}, {}),
    "line 4: Variant Inventory Qty is 'few'": SHOPIFY.replace("shopify,3", "shopify,few"),
    "line 10: Status is 'paused'": SHOPIFY.replace("draft", "paused"),
    "line 9: Handle is 'tent'. No row with that handle has a Title": SHOPIFY.replace("Ridge Tent", ""),
    "is no catalog": "sku,name\n1,Lamp\n",
    "line 4: is not valid XML at column 11": RSS.replace("A shop", "A & B"),
    "It is cut short": RSS[:500],
    "gzip data is cut short": gzip.compress(RSS.encode())[:-20],
    "line 1: declares an encoding": RSS.replace("UTF-8", "klingon"),
    "line 1: is XML that starts with <html>": "<html><body>Not found</body></html>",
    "line 1: has a DOCTYPE": '<!DOCTYPE rss [<!ENTITY name "Lamp">]><rss>&name;</rss>',
    "line 1: has elements more than 100 deep": "<rss>" + "<a>" * 200,
    "line 5: has an item or a tag of more than": RSS.replace("Grips", "x" * 1_100_000, 1),
    "line 1: has an item or a tag of more than": "<rss><!--" + "x" * 1_200_000,
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_file_is_refused_with_its_line_and_cause(read, cause):
    with pytest.raises(BadFile, match=re.escape(cause)):
        read(BAD[cause])


def test_large_feed_on_one_line_is_never_held_whole(tmp_path):
    entry = "<entry><id>{}</id><title>Lamp</title><g:item_group_id>g{}</g:item_group_id>"
    entry += "<summary>{}</summary></entry>"
    (tmp_path / "feed").write_text(
        ATOM.format("".join(entry.format(n, n % 300, "x" * 10_000) for n in range(600)))
    )
    tracemalloc.start()
    try:
        assert sum(1 for _ in products(tmp_path / "feed", NOW)) == 300
        assert tracemalloc.get_traced_memory()[1] < 1_500_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["merchant.xml", "shopify.csv"])
def test_search_finds_a_size_in_stock_and_not_one_that_is_sold_out(name):
    typed = "shoes size 9\n/new\ngreen shoes\n/new\nkettle\n"
    result = CliRunner().invoke(main, ["search", "--json", "--catalog", str(FILES / name)], input=typed)
    nine, green, kettle = (json.loads(line)["results"] for line in result.stdout.splitlines())
    assert (nine[0]["id"], nine[0]["price"]) == ("trail", 79.5)
    assert any(reason.startswith("has") and "9" in reason for reason in nine[0]["reasons"])
    assert not any(reason.startswith("has") for found in green for reason in found["reasons"])
    assert kettle == []
