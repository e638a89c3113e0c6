import { Check, Copy } from "lucide-react";
import { type ReactNode, Suspense, useDeferredValue, useState } from "react";
import { IconButton } from "./Button";
import type { Tone } from "./kinds";
import { onDemand } from "./onDemand";
import { toast } from "./toasts";

const Highlighted = onDemand(() => import("./Highlighted"));
const MAX_HIGHLIGHTED_LENGTH = 20_000;

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("The browser does not let this page copy. Select the text and copy it.", "danger");
    }
  }
  return <IconButton icon={copied ? Check : Copy} label={label} compact onClick={copy} />;
}

/** Text as it is, with a button to copy it. Without a language, long lines wrap. */
export function Code({ text, language }: { text: string; language?: string }): ReactNode {
  return (
    <div className="code">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0} className={language && language !== "diff" ? undefined : "verbatim"}>
        <code>
          <Coloured text={useDeferredValue(text)} language={language} />
        </code>
      </pre>
      <CopyButton text={text} />
    </div>
  );
}

function Coloured({ text, language = "text" }: { text: string; language?: string }): ReactNode {
  if (language === "diff") return diffLines(text);
  if (language === "text" || text.length > MAX_HIGHLIGHTED_LENGTH) return text;
  return (
    <Suspense fallback={text}>
      <Highlighted text={text} language={language} />
    </Suspense>
  );
}

const DIFF_TONES: Record<string, Tone> = { "+": "ok", "-": "danger", "@": "neutral" };

function diffLines(diff: string): ReactNode {
  const lines = diff.replace(/\n$/, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.map((line, index) => (
    <span
      // biome-ignore lint/suspicious/noArrayIndexKey: a line has no id but its index
      key={index}
      className="diff-line"
      data-tone={index < firstHunk ? "neutral" : DIFF_TONES[line.charAt(0)]}
    >
      {line}
    </span>
  ));
}
