import { ChevronRight, History, Keyboard, Network, PanelLeft, PanelRight, Redo2, Undo2 } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Button, IconButton } from "../ui/Button";
import { Badge, NOTICE_ICONS } from "../ui/basics";
import { count } from "../ui/format";
import { useCamera } from "./board/view";
import { useEditor, useEditorState } from "./context";
import { tidyUp } from "./keys";
import { inConflict } from "./model/draft";
import { save } from "./session";

export function Toolbar(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  const { draft, dirty, saving, palette, inspector, problems } = useEditorState((state) => state);
  const { past, present, future } = draft.history;
  const found = [...problems.values()].flat();
  const tone = found.some(({ severity }) => severity === "error") ? "danger" : "warn";
  const trouble = inConflict(draft) ? "Conflict" : draft.disk?.stale ? "File broken" : null;
  return (
    <header className="editor-bar row">
      <IconButton
        icon={PanelLeft}
        label="Palette"
        aria-expanded={palette}
        onClick={() => editor.set({ palette: !palette })}
      />
      <Link href="/pipelines" className="editor-crumb">
        Pipelines
      </Link>
      <ChevronRight className="muted" />
      <h1 className="truncate">{present.name ?? editor.id}</h1>
      <span role="status" aria-label="File">
        <Badge tone={trouble ? "danger" : dirty ? "warn" : "neutral"}>
          {trouble ?? (dirty ? "Unsaved" : "Saved")}
        </Badge>
      </span>
      {found.length > 0 && (
        <Button
          variant="ghost"
          compact
          icon={NOTICE_ICONS[tone]}
          className="editor-problems"
          data-tone={tone}
          onClick={() => editor.set({ selection: new Set(), tab: "settings", inspector: true })}
        >
          {count(found.length, "problem")}
        </Button>
      )}
      <span className="grow" />
      <div className="editor-tools">
        <IconButton
          icon={Undo2}
          label="Undo"
          data-repeatable
          disabled={past.length === 0}
          onClick={() => editor.undo()}
        />
        <IconButton
          icon={Redo2}
          label="Redo"
          data-repeatable
          disabled={future.length === 0}
          onClick={() => editor.redo()}
        />
        <IconButton icon={Network} label="Tidy the layout" onClick={() => tidyUp(editor, camera)} />
        <IconButton
          icon={History}
          label="History"
          onClick={() => editor.set({ popup: { kind: "history" } })}
        />
        <IconButton
          icon={Keyboard}
          label="Editor keys"
          onClick={() => editor.set({ popup: { kind: "keys" } })}
        />
      </div>
      <Button disabled={!dirty || saving !== undefined} onClick={() => save(editor)}>
        Save
      </Button>
      <IconButton
        icon={PanelRight}
        label="Inspector"
        aria-expanded={inspector}
        onClick={() => editor.set({ inspector: !inspector })}
      />
    </header>
  );
}
