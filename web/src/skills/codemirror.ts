// CodeMirror, set up for skill files.

import { autocompletion, type CompletionContext, type CompletionResult } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml, yamlFrontmatter, yamlLanguage } from "@codemirror/lang-yaml";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { diff, MergeView } from "@codemirror/merge";
import { Annotation, EditorState, type EditorStateConfig, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Diagnostic } from "../api/types.gen";
import { useLive } from "../state/store";
import { hasFrontmatter } from "./create";
import { groupsOf } from "./describe";

const KEYS = {
  name: "What the skill is called",
  description: "What it does, which routing goes by",
  trigger: "A pattern that starts it, such as /plan *",
  personality: "Its instructions",
  rules: "A list of constraints",
  tools: "The only tools that it may use",
  examples: "Requests that should reach it",
  counter_examples: "Requests that should not",
  delegates: "Skills that it may hand work to",
  tags: "For search and grouping",
  model: "provider:name",
  temperature: "How varied its answers are",
  max_tokens: "The longest answer",
  output_format: "Such as json",
};

function complete(context: CompletionContext): CompletionResult | null {
  const word = context.matchBefore(/\w[\w:-]*/);
  if (!word) return null;
  const { doc } = context.state;
  const line = doc.lineAt(word.from);
  // In a comment, Enter would swap the last word for a name.
  if (/(^|\s)#/.test(doc.sliceString(line.from, word.from))) return null;
  if (word.from === line.from) {
    const options = Object.entries(KEYS).map(([label, detail]) => ({ label, detail, apply: `${label}: ` }));
    return { from: word.from, options };
  }
  const key = [...doc.sliceString(0, word.from).matchAll(/^([\w-]+):/gm)].at(-1)?.[1];
  const { tools, skills } = useLive.getState();
  const names = key?.endsWith("tools")
    ? [...groupsOf(tools), ...tools.map(({ name }) => name)]
    : key === "delegates"
      ? [...skills.keys()]
      : [];
  // An empty list shows nothing, and would still take the next Escape.
  return names.length > 0 ? { from: word.from, options: names.map((label) => ({ label })) } : null;
}

const prose = StreamLanguage.define({
  token(stream) {
    stream.skipToEnd();
    return null;
  },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--kind-channel)" },
  { tag: tags.string, color: "var(--kind-tool)" },
  { tag: [tags.comment, tags.meta], color: "var(--text-muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--text-sm)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.7" },
  "& .cm-scroller .cm-content": { caretColor: "var(--text)" },
  "& .cm-scroller .cm-gutters": { border: "none", background: "none", color: "var(--text-muted)" },
  "&.cm-editor .cm-tooltip": {
    border: "1px solid var(--border-strong)",
    borderRadius: "var(--radius-sm)",
    background: "var(--raised)",
  },
  "&.cm-editor .cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "3px 8px" },
  "&.cm-editor .cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-fill)" },
});

const tint = (colour: string, percent: number): string =>
  `color-mix(in srgb, var(--${colour}) ${percent}%, transparent)`;

const comparisonTheme = EditorView.theme({
  "&.cm-editor.cm-merge-a .cm-changedLine": { background: tint("danger", 8) },
  "&.cm-editor.cm-merge-b .cm-changedLine": { background: tint("ok", 8) },
  "&.cm-editor.cm-merge-a .cm-changedText": { background: tint("danger", 20) },
  "&.cm-editor.cm-merge-b .cm-changedText": { background: tint("ok", 20) },
  "&.cm-editor .cm-collapsedLines": { background: "var(--hover)", color: "var(--text-muted)" },
});

/** CodeMirror adds `<style>` elements, which the page's policy forbids, unless it lives in a shadow root. */
const shadowRootOf = (host: HTMLElement): ShadowRoot =>
  host.shadowRoot ?? host.attachShadow({ mode: "open" });

function display(text: string, label: string): Extension {
  return [
    lineNumbers(),
    hasFrontmatter(text) ? yamlFrontmatter({ content: prose }) : yaml(),
    syntaxHighlighting(colours),
    theme,
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

export function createComparison(host: HTMLElement, left: string, right: string): MergeView {
  const root = shadowRootOf(host);
  const side = (doc: string, label: string): EditorStateConfig => ({
    doc,
    extensions: [display(doc, label), comparisonTheme, EditorState.readOnly.of(true)],
  });
  return new MergeView({
    root,
    parent: root,
    a: side(left, "The left text"),
    b: side(right, "The right text"),
    collapseUnchanged: { minSize: 12 },
  });
}

/** Marks a change that was not typed into this editor. */
const notTyped = Annotation.define<true>();

export function createEditor(host: HTMLElement, text: string, onChange: (text: string) => void): EditorView {
  const root = shadowRootOf(host);
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const extensions = [
    display(text, "The skill's file"),
    lintGutter(),
    history(),
    keymap.of([...defaultKeymap, ...historyKeymap]),
    yamlLanguage.data.of({ autocomplete: complete }),
    autocompletion({ icons: false }),
    EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((change) => change.docChanged && !change.annotation(notTyped)))
        onChange(state.doc.sliceString(0, undefined, lineEnd));
    }),
  ];
  return new EditorView({ root, parent: root, state: EditorState.create({ doc: text, extensions }) });
}

/** Changes only what differs, so that the cursor stays where it is. */
export function showText(view: EditorView, text: string): void {
  const shown = view.state.doc.toString();
  const wanted = view.state.toText(text).toString();
  if (shown === wanted) return;
  const changes = diff(shown, wanted, { scanLimit: 500 }).map(({ fromA, toA, fromB, toB }) => ({
    from: fromA,
    to: toA,
    insert: wanted.slice(fromB, toB),
  }));
  view.dispatch({ changes, annotations: notTyped.of(true) });
}

export function markLines(view: EditorView, diagnostics: readonly Diagnostic[]): void {
  const { doc } = view.state;
  const marks = diagnostics.flatMap(({ line, severity, message }) => {
    if (line === null || line > doc.lines) return [];
    const { from, to } = doc.line(Math.max(line, 1));
    return [{ from, to, severity, message }];
  });
  view.dispatch(setDiagnostics(view.state, marks));
}
