"""Writes the samples in `files`, with the libraries that skills use for such files.

Needs python-docx, openpyxl, xlsxwriter, python-pptx, reportlab, pypdf, pillow and msoffcrypto-tool, and LibreOffice.
"""

import datetime
import io
import os
import subprocess
import tempfile
import zipfile
import zlib
from pathlib import Path

import docx
import openpyxl
import pptx
import pypdf
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def convert(source: str, extension: str) -> None:
    with tempfile.TemporaryDirectory() as profile:
        options = [f"-env:UserInstallation=file://{profile}", "--headless", "--convert-to", extension]
        subprocess.run(["soffice", *options, source], check=True)


def word() -> None:
    document = docx.Document()
    document.add_heading("Quarterly report", 1)
    document.add_paragraph("Sales rose in Zürich & 東京.")
    document.add_paragraph("Apples", style="List Bullet")
    document.add_paragraph("Pick", style="List Number")
    document.add_paragraph("Pack", style="List Number")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Region", "Total", "North | East", "12"]):
        cell.text = text
    document.sections[0].footer.paragraphs[0].text = "Confidential"
    document.save("report.docx")

    Path("terms.fodt").write_text(
        """<?xml version="1.0"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" office:version="1.2"
 office:mimetype="application/vnd.oasis.opendocument.text"><office:automatic-styles><text:list-style style:name="L">
<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/>
<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>
</text:list-style></office:automatic-styles><office:body><office:text>
<text:p>Pay in 30 days<text:note text:note-class="footnote"><text:note-body><text:p>Working days.</text:p>
</text:note-body></text:note>, see <text:a xlink:href="https://example.com/terms">the terms</text:a>.</text:p>
<text:list text:style-name="L"><text:list-item><text:p>Scope</text:p><text:list><text:list-item><text:p>Goods</text:p>
</text:list-item><text:list-item><text:p>Services</text:p></text:list-item></text:list></text:list-item></text:list>
</office:text></office:body></office:document>"""
    )
    convert("terms.fodt", "docx")
    convert("terms.fodt", "doc")
    os.remove("terms.fodt")


def workbooks() -> None:
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    sheet.append(["Day", "Amount", "At"])
    sheet.append([datetime.date(2024, 2, 29), 0.1 + 0.2, datetime.datetime(2024, 3, 1, 9, 30)])
    sheet.append(["Total", "=SUM(B2:B2)*10", datetime.time(7, 5)])
    book.create_sheet("Empty").sheet_state = "hidden"
    book.save("sales.xlsx")
    convert("sales.xlsx", "xls")
    convert("sales.xlsx", "ods")
    with open("sales.xlsx", "rb") as plain, open("locked.xlsx", "wb") as locked:
        OOXMLFile(plain).encrypt("secret", locked)

    with xlsxwriter.Workbook("corners.xlsx") as corners:
        sheet = corners.add_worksheet()
        sheet.write("A1", 2)
        sheet.write("XFD1048576", "=A1*2")


def slides() -> None:
    deck = pptx.Presentation()
    for title in ["Results", "Welcome"]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = f"About {title.lower()}"
    slide.notes_slide.notes_text_frame.text = "Speak slowly."
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", (3, 5))
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, 999999, 999999, data)
    order = deck.slides._sldIdLst
    order.append(order[0])
    deck.save("deck.pptx")


def pdfs_and_images() -> None:
    picture = Image.new("RGB", (40, 20), "blue")
    picture.paste("red", (0, 0, 20, 20))
    for extension in ["png", "jpg", "gif", "webp", "bmp", "tiff"]:
        picture.save(f"flag.{extension}")
    exif = Image.Exif()
    exif[0x0112] = 6
    picture.save("turned.jpg", exif=exif)

    canvas = Canvas("invoice.pdf")
    canvas.drawString(72, 720, "Invoice 42 for Zoë")
    canvas.drawString(72, 705, "Paper")
    canvas.drawString(300, 705, "12.50")
    canvas.showPage()
    canvas.drawImage(ImageReader(io.BytesIO(Path("flag.png").read_bytes())), 72, 600)
    canvas.showPage()
    canvas.drawString(72, 720, "Thank you")
    canvas.acroForm.textfield(name="Signed by", value="Zoë", x=72, y=600)
    canvas.save()
    for name, password in [("locked.pdf", "secret"), ("restricted.pdf", "")]:
        writer = pypdf.PdfWriter(clone_from="invoice.pdf")
        writer.encrypt(password, "owner", algorithm="AES-128")
        writer.write(name)


def bombs() -> None:
    def replace(source: str, target: str, part: str, old: bytes, new: bytes) -> None:
        with zipfile.ZipFile(source) as before, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as after:
            for name in before.namelist():
                content = before.read(name)
                assert name != part or old in content
                after.writestr(name, content.replace(old, new, 1) if name == part else content)

    nested = b"<w:body>" + b"<w:sdt>" * 200_000 + b"</w:sdt>" * 200_000
    replace("terms.docx", "nested.docx", "word/document.xml", b"<w:body>", nested)

    packer = zlib.compressobj()
    spaces = b"".join(packer.compress(b" " * (1 << 20)) for _ in range(4096)) + packer.flush()
    writer = pypdf.PdfWriter()
    stream = pypdf.generic.StreamObject()
    stream.set_data(zlib.compress(spaces))
    stream[pypdf.generic.NameObject("/Filter")] = pypdf.generic.ArrayObject([pypdf.generic.NameObject("/FlateDecode")] * 2)
    writer.add_blank_page(100, 100)[pypdf.generic.NameObject("/Contents")] = writer._add_object(stream)
    writer.write("gigabytes.pdf")


os.chdir(Path(__file__).parent / "files")
word()
workbooks()
slides()
pdfs_and_images()
bombs()
