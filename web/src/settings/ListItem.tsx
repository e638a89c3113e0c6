// What the lists in the settings share: a row, and ways to edit and to remove it.

import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../ui/Button";
import { CopyButton } from "../ui/Code";
import { Confirm } from "../ui/Confirm";
import { Sentence } from "../ui/Diagnostics";
import { EntryForm, useForm, useOpener, type Values } from "./EntryForm";

export type EditForm = {
  /** The key of its draft, unique among all forms. */
  key: string;
  name: string;
  /** What is saved now. */
  initial: Values;
  /** Gets only what was changed, so that it undoes nothing that was saved elsewhere meanwhile. */
  onSave: (changes: Values) => Promise<unknown>;
  fields: ReactNode;
};

type ItemProps = {
  icon: ReactNode;
  title: ReactNode;
  detail?: ReactNode;
  problem?: string | null;
  editing?: EditForm;
  children?: ReactNode;
};

export function Item({ icon, title, detail, problem, editing, children }: ItemProps): ReactNode {
  const form = useForm(editing?.key ?? "", editing?.initial);
  const opener = useOpener();
  return (
    <li className="item">
      {icon}
      <div className="item-text">
        <h4>{title}</h4>
        {detail && <div className="small muted">{detail}</div>}
        {problem && (
          <p className="small toned" data-tone="warn">
            <Sentence text={problem} />
          </p>
        )}
      </div>
      <div className="row">
        {editing && (
          <IconButton
            ref={opener.ref}
            icon={Pencil}
            label={`Edit ${editing.name}`}
            compact
            disabled={form.open}
            onClick={form.begin}
          />
        )}
        {children}
      </div>
      {editing && form.open && (
        <EntryForm
          title={`Edit ${editing.name}`}
          action="Save"
          form={form}
          onSubmit={() => editing.onSave(form.changes)}
          onEnd={opener.focus}
        >
          {editing.fields}
        </EntryForm>
      )}
    </li>
  );
}

type RemoveProps = { name: string; action?: string; onConfirm: () => Promise<unknown>; children: ReactNode };

/** A button that asks before it removes. `children` explain the consequences. */
export function Remove({ name, action = "Remove", onConfirm, children }: RemoveProps): ReactNode {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <IconButton icon={Trash2} label={`${action} ${name}`} compact onClick={() => setAsking(true)} />
      {asking && (
        <Confirm
          title={`${action} ${name}?`}
          action={action}
          onConfirm={onConfirm}
          onClose={() => setAsking(false)}
        >
          {children}
        </Confirm>
      )}
    </>
  );
}

/** Shows a new secret, which the server never sends again. */
export function ShownOnce({ secret, children }: { secret: string; children: ReactNode }): ReactNode {
  return (
    <div className="shown-once stack" data-tone="ok" role="status">
      <p>{children} Copy it now: it is not shown again.</p>
      <div className="row">
        <code className="grow verbatim">{secret}</code>
        <CopyButton text={secret} />
      </div>
    </div>
  );
}
