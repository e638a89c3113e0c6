// The editor's dialogs.

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { flushSync } from "react-dom";
import type { Stage } from "../api/types.gen";
import { History } from "../history/History";
import type { Choice } from "../ui/choices";
import { Dialog } from "../ui/Dialog";
import { KINDS } from "../ui/kinds";
import { Picker } from "../ui/Picker";
import { useCamera } from "./board/view";
import { useEditor, useEditorState } from "./context";
import { nodeName, summary } from "./describe";
import { DeletePipeline, DuplicatePipeline, RenamePipeline } from "./FileDialogs";
import { keyCaps, SHORTCUTS } from "./keys";
import type { Placement } from "./model/editor";
import { wire, wireRefusal } from "./model/graph";

import type { SceneNode } from "./model/scene";
import { kindOf, reference, waysOf } from "./model/stage";
import { useOffers } from "./Palette";

type Closable = { onClose: () => void };

export function Popups(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  const popup = useEditorState((state) => state.popup);
  const close = (): void => {
    flushSync(() => editor.set({ popup: null }));
    camera.focusBoard();
  };
  switch (popup?.kind) {
    case "add":
      return <Add placement={popup.placement} onClose={close} />;
    case "connect":
      return <Connect from={popup.from} onClose={close} />;
    case "find":
      return <Find onClose={close} />;
    case "keys":
      return <Keys onClose={close} />;
    case "history":
      return (
        <Dialog title="History" onClose={close}>
          <History kind="pipeline" id={editor.id} />
        </Dialog>
      );
    case "rename":
      return <RenamePipeline onClose={close} />;
    case "duplicate":
      return <DuplicatePipeline onClose={close} />;
    case "delete":
      return <DeletePipeline onClose={close} />;
    default:
      return null;
  }
}

type ChooseProps<T> = Closable & { title: string; label: string; items: T[]; onPick: (item: T) => void };

function Choose<T extends Choice>({ title, label, items, onPick, onClose }: ChooseProps<T>): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Picker
        label={label}
        items={items}
        onPick={(item) => {
          onClose();
          onPick(item);
        }}
      />
    </Dialog>
  );
}

const iconOf = (stage: Stage | undefined): LucideIcon => KINDS[stage ? kindOf(stage) : "channel"].icon;

function Add({ placement, onClose }: Closable & { placement: Placement }): ReactNode {
  const editor = useEditor();
  const items = useOffers().map((offer) => ({ ...offer, icon: iconOf(offer.blueprint) }));
  const source = placement.wire ?? placement.port;
  const title = source
    ? `${placement.wire ? "Insert" : "Add"} a stage after ${reference(nodeName(source.from), source.way)}`
    : "Add a stage";
  return (
    <Choose
      {...{ title, items, onClose }}
      label="Search stages"
      onPick={({ blueprint }) => editor.add(blueprint, placement)}
    />
  );
}

function nodeChoice({ id, stage }: SceneNode): Choice {
  return { id, label: nodeName(id), icon: iconOf(stage), detail: stage && summary(stage) };
}

function Connect({ from, onClose }: Closable & { from: string }): ReactNode {
  const editor = useEditor();
  const { nodes, wires } = useEditorState((state) => state.scene);
  const stage = editor.stage(from);
  const items = (stage ? waysOf(stage) : [null]).flatMap((way) => {
    const refusal = wireRefusal(editor.file, { from, way });
    return [...nodes.values()]
      .map((node) => ({
        ...nodeChoice(node),
        ...wire({ from, way }, node.id),
        hint: way === null ? undefined : `on ${way}`,
      }))
      .filter(({ id, to }) => refusal(to) === null && !wires.has(id));
  });
  return (
    <Choose
      {...{ items, onClose }}
      title={`Connect ${nodeName(from)} to`}
      label="Search the board"
      onPick={(item) => editor.connect(item, item.to)}
    />
  );
}

function Find({ onClose }: Closable): ReactNode {
  const editor = useEditor();
  const items = [...editor.state.scene.nodes.values()].map(nodeChoice);
  return (
    <Choose
      {...{ items, onClose }}
      title="Go to a stage"
      label="Search the board"
      onPick={({ id }) => editor.show(id)}
    />
  );
}

function Keys({ onClose }: Closable): ReactNode {
  return (
    <Dialog title="Keys in the pipeline editor" wide onClose={onClose}>
      <div className="editor-keys">
        {Object.entries(SHORTCUTS).map(([group, shortcuts]) => (
          <section key={group}>
            <h3>{group}</h3>
            {shortcuts
              .filter(({ label }) => label !== "")
              .map(({ label, keys: [keys = ""] }) => (
                <p key={label} className="row">
                  <span className="grow">{label}</span>
                  {keyCaps(keys).map((cap) => (
                    <kbd key={cap}>{cap}</kbd>
                  ))}
                </p>
              ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
