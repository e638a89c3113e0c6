import fc from "fast-check";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Markdown } from "./Markdown";

const html = (text: string): string => renderToStaticMarkup(<Markdown text={text} />);

test("the usual parts of Markdown become their elements", () => {
  expect(html("# A\n\n3. *b* `<c>`\n\n| d |\n|--:|\n| ~~e~~ |")).toContain(
    '<h3>A</h3><ol start="3"><li><em>b</em> <code>&lt;c&gt;</code></li></ol><table><thead><tr><th style="text-align:right">d</th>',
  );
});

test("no text makes an element that runs or loads anything", () => {
  const pieces = [
    "<script>",
    "<img src=x>",
    "<a href='javascript:x'>",
    "![",
    "[",
    "](",
    ")",
    "]: ",
    "<",
    ">",
    "javascript:x",
    "data:text/html,x",
    "//host",
    "https://host/a",
    '"',
    "\n",
    "\n\n",
    "> ",
    "- ",
    "**",
    "x",
  ];
  const holds = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: "max" }), (parts) => {
    for (const [, tag, attributes] of html(parts.join("")).matchAll(/<(\w+)([^>]*)>/g)) {
      expect(tag).toMatch(/^(div|p|a|br|hr|ul|li|blockquote|strong|em|h\d|pre|code|button|svg|path|rect)$/);
      if (tag === "a") expect(attributes).toMatch(/^ href="https:\/\/[^"]*".* rel="noopener noreferrer"$/s);
    }
  });
  fc.assert(holds, { seed: 3, numRuns: 500 });
}, 60_000);

test("nesting without end still shows its text", () => {
  expect(html(`${">".repeat(20_000)} the bottom`)).toContain("the bottom");
}, 60_000);
