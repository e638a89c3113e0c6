// The editor's dialogs.

import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { api } from "../api/client";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { useTask } from "../ui/requests";
import { useCamera } from "./board/view";
import { useEditor, useEditorState } from "./context";
import { nodeName, summary } from "./describe";
import { keyCaps, SHORTCUTS } from "./keys";
import type { Spot } from "./model/editor";
import { refusals, wire } from "./model/graph";
import type { Option } from "./model/offers";
import type { SceneNode } from "./model/scene";
import { kindOf, reference, waysOf } from "./model/stage";
import { useOffers } from "./Palette";
import { Picker } from "./Picker";
import { forget } from "./session";

type Closable = { onClose: () => void };

export function Popups(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  const popup = useEditorState((state) => state.popup);
  const close = (): void => {
    editor.set({ popup: null });
    requestAnimationFrame(camera.focusBoard);
  };
  switch (popup?.kind) {
    case "add":
      return <Add spot={popup.spot} onClose={close} />;
    case "connect":
      return <Connect from={popup.from} onClose={close} />;
    case "find":
      return <Find onClose={close} />;
    case "keys":
      return <Keys onClose={close} />;
    case "delete":
      return <Delete onClose={close} />;
    default:
      return null;
  }
}

type ChoiceProps<T> = Closable & { title: string; label: string; options: T[]; onPick: (option: T) => void };

function Choice<T extends Option>({ title, label, options, onPick, onClose }: ChoiceProps<T>): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <Picker
        label={label}
        options={options}
        onPick={(option) => {
          onClose();
          onPick(option);
        }}
      />
    </Dialog>
  );
}

function Add({ spot, onClose }: Closable & { spot: Spot }): ReactNode {
  const editor = useEditor();
  const source = spot.wire ?? spot.port;
  const title = source
    ? `${spot.wire ? "Insert" : "Add"} a stage after ${reference(nodeName(source.from), source.way)}`
    : "Add a stage";
  return (
    <Choice
      {...{ title, onClose }}
      label="Search stages"
      options={useOffers()}
      onPick={({ blueprint }) => editor.add(blueprint, spot)}
    />
  );
}

function nodeOption({ id, stage }: SceneNode, group: string): Option & { id: string } {
  return {
    id,
    group,
    key: `${group} ${id}`,
    title: nodeName(id),
    kind: stage ? kindOf(stage) : "channel",
    detail: stage ? summary(stage) : "Channel",
  };
}

function Connect({ from, onClose }: Closable & { from: string }): ReactNode {
  const editor = useEditor();
  const { nodes, wires } = useEditorState((state) => state.scene);
  const stage = editor.stage(from);
  const options = (stage ? waysOf(stage) : [null]).flatMap((way) => {
    const port = { from, way };
    const refusal = refusals(editor.file, port);
    return [...nodes.values()]
      .filter(({ id }) => refusal(id) === null && !wires.has(wire(port, id).id))
      .map((node) => ({ ...nodeOption(node, way === null ? "Then" : `On ${way}`), port }));
  });
  return (
    <Choice
      {...{ options, onClose }}
      title={`Connect ${nodeName(from)}`}
      label="Search the board"
      onPick={({ port, id }) => editor.connect(port, id)}
    />
  );
}

function Find({ onClose }: Closable): ReactNode {
  const editor = useEditor();
  const options = [...editor.state.scene.nodes.values()].map((node) => nodeOption(node, "On the board"));
  return (
    <Choice
      {...{ options, onClose }}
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

function Delete({ onClose }: Closable): ReactNode {
  const { id, state } = useEditor();
  const [, navigate] = useLocation();
  const task = useTask();
  const pipelines = useLive((live) => live.pipelines);
  const users = [...pipelines.values()].filter(({ file }) =>
    file.stages.some(({ pipeline }) => pipeline === id),
  );
  async function remove(): Promise<void> {
    if (state.draft.disk) await api.deletePipeline(id);
    navigate("/pipelines");
    forget(id);
  }
  return (
    <Dialog title={`Delete ${id}?`} onClose={onClose}>
      <p className="verbatim">
        {state.draft.disk
          ? `This deletes ${pipelines.get(id)?.path ?? "its file"}. Its runs are kept.`
          : "It has no file, so the draft is all there is of it."}
      </p>
      {users.length > 0 && (
        <Notice tone="warn">It is a stage of {users.map((user) => user.id).join(", ")}.</Notice>
      )}
      <Failure error={task.error} />
      <div className="actions">
        <Button data-autofocus onClick={onClose}>
          Cancel
        </Button>
        <Button variant="danger" disabled={task.busy} onClick={() => task.run(remove)}>
          Delete
        </Button>
      </div>
    </Dialog>
  );
}
