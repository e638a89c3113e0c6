name: documents-to-table
description: Reads each attached document, and puts what you ask for into one table.
stages:
  - id: extract
    skill: summarizer
    for_each: { files: true }
    input: |
      Describe the file below as one row of a table: a flat JSON object. Its first key is "file", with the
      file's name. Add one key, in lower case, for each thing that the request asks for, in the request's own
      words and order. If it asks for nothing, use "title", "date" and "summary". Use null where the file does not say.

      Request: {{message}}
    schema: { type: object, required: [file] }
  # A program writes the table, so that no row is lost or changed on the way.
  - id: table
    tool: execute_code
    after: [extract]
    args:
      language: python
      env: { ROWS: "{{extract}}" }
      code: |
        import csv, json, os

        def cell(value):
            if isinstance(value, (list, dict)):
                return json.dumps(value, ensure_ascii=False)
            # A spreadsheet would run such a text as a formula.
            return "'" + value if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value

        rows = json.loads(os.environ["ROWS"])
        columns = list(dict.fromkeys(key for row in rows for key in row))
        with open("documents.csv", "w", newline="", encoding="utf-8-sig") as file:
            table = [columns] + [[row.get(column) for column in columns] for row in rows]
            csv.writer(file).writerows([cell(value) for value in line] for line in table)
        print(f"[documents.csv](documents.csv) has {len(rows)} rows.")
layout: { extract: [0, 0], table: [320, 0] }
