// Files to attach and to make, and a model that turns a table of sales into a workbook.

import type { Answer, Script } from "./model";

export const AUTONOMOUS = "permissions: autonomous";

export const SALES = `region,month,revenue
North,January,18400
North,February,21150
South,January,12900
South,February,15320
East,January,9800
East,February,14270
West,January,22600
West,February,24010
`;

const REPORT_PROGRAM = `import csv, sys, zipfile

head, *rows = csv.reader(open(sys.argv[3]))
totals = {}
for region, _, revenue in rows:
    totals[region] = totals.get(region, 0) + int(revenue)
sheets = {"Totals": [["region", "revenue"], *totals.items()], "Sales": [head, *rows]}

def cell(value):
    return f"<c><v>{value}</v></c>" if str(value).isdigit() else f'<c t="inlineStr"><is><t>{value}</t></is></c>'

base = "http://schemas.openxmlformats.org"
main, related = f"{base}/spreadsheetml/2006/main", f"{base}/officeDocument/2006/relationships"
def relations(kind, targets):
    each = (f'<Relationship Id="r{n}" Type="{related}/{kind}" Target="{to}"/>' for n, to in enumerate(targets))
    return f'<Relationships xmlns="{base}/package/2006/relationships">{"".join(each)}</Relationships>'

with zipfile.ZipFile(sys.argv[2], "w") as book:
    book.writestr("[Content_Types].xml", f'<Types xmlns="{base}/package/2006/content-types"/>')
    book.writestr("_rels/.rels", relations("officeDocument", ["xl/workbook.xml"]))
    book.writestr("xl/_rels/workbook.xml.rels", relations("worksheet", [f"worksheets/{name}.xml" for name in sheets]))
    names = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    book.writestr("xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{related}"><sheets>{names}</sheets></workbook>')
    for name, table in sheets.items():
        data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in table)
        book.writestr(f"xl/worksheets/{name}.xml", f'<worksheet xmlns="{main}"><sheetData>{data}</sheetData></worksheet>')

bars = "".join(
    f'<text x="14" y="{28 + 26 * n}">{region}</text><text x="{72 + total // 200}" y="{28 + 26 * n}">{total:,}</text>'
    f'<rect x="64" y="{15 + 26 * n}" width="{total // 200}" height="17" rx="3" fill="#5b50e6"/>'
    for n, (region, total) in enumerate(totals.items()))
open("by region.svg", "w").write(
    f'<svg xmlns="http://www.w3.org/2000/svg" width="360" height="126" font-family="sans-serif" font-size="12">{bars}</svg>')
open("notes.md", "a").write("- West sold the most.\\n")
`;

export const WORKBOOK_FILES = {
  "desktop/sales.csv": SALES,
  "workspace/report.py": REPORT_PROGRAM,
  "workspace/notes.md": "# Notes\n\n",
};

export const WORKBOOK_REQUEST = "/code Make a workbook of these sales, with totals and a chart";

export function command(line: string): Answer {
  return { calls: [{ name: "run_command", arguments: { command: line } }] };
}

/** It reads the attachment at the path that it was told. Its last words wait for `finish`. */
export function workbookScript(finish: Promise<unknown> = Promise.resolve()): Script {
  return ({ lastUser, toolResults }) =>
    toolResults.length === 0
      ? command(`python3 report.py --workbook sales.xlsx ${/\/[^\s"`]+\/sales\.csv/.exec(lastUser)?.[0]}`)
      : {
          text: [
            finish,
            "[The workbook](sandbox:/mnt/data/sales.xlsx) has the totals and every row of `sales.csv`.\n\n![Revenue by region](./by%20region.svg)",
          ],
        };
}

/** A PDF with one line of text on each page. */
export function pdfOf(...lines: string[]): string {
  const pages = lines.flatMap((line, index) => {
    const drawing = `BT /F 24 Tf 40 140 Td (${line}) Tj ET`;
    return [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 400 200] /Resources << /Font << /F 3 0 R >> >> /Contents ${5 + 2 * index} 0 R >>`,
      `<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`,
    ];
  });
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R >>",
    `<< /Type /Pages /Count ${lines.length} /Kids [${lines.map((_, index) => `${4 + 2 * index} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ...pages,
  ];
  let body = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, index) => {
    table += `${String(body.length).padStart(10, "0")} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  });
  return `${body}${table}trailer\n<< /Size ${objects.length + 1} /Root 1 0 R >>\nstartxref\n${body.length}\n%%EOF\n`;
}

/** A PNG of one pixel. */
export const PIXEL = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
