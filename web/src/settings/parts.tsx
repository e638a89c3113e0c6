// What the lists in the settings share: a row, a way to remove it, and a form that adds one.

import { Plus, Trash2 } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { useLive } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { CopyButton } from "../ui/Code";
import { Confirm } from "../ui/Confirm";
import { Sentence } from "../ui/Diagnostics";
import { useTask } from "../ui/requests";

type ItemProps = {
  icon: ReactNode;
  title: ReactNode;
  detail?: ReactNode;
  problem?: string | null;
  children?: ReactNode;
};

export function Item({ icon, title, detail, problem, children }: ItemProps): ReactNode {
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
      <div className="row">{children}</div>
    </li>
  );
}

type RemoveProps = { name: string; action?: string; onConfirm: () => Promise<unknown>; children: ReactNode };

/** `children` say what follows from it. */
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

type AdderProps = {
  title: string;
  /** Gets the trimmed values of the fields that are not empty, by name. */
  onAdd: (values: Record<string, string>) => Promise<unknown>;
  children: ReactNode;
};

/** A button that unfolds into a form. */
export function Adder({ title, onAdd, children }: AdderProps): ReactNode {
  const [open, setOpen] = useState(false);
  const task = useTask();
  if (!open)
    return (
      <div>
        <Button icon={Plus} onClick={() => setOpen(true)}>
          {title}
        </Button>
      </div>
    );
  return (
    <form
      className="adder"
      aria-label={title}
      ref={focusFirstField}
      onSubmit={(event) => {
        event.preventDefault();
        const values = [...new FormData(event.currentTarget)].map(([name, value]) => [
          name,
          String(value).trim(),
        ]);
        void task.run(() =>
          onAdd(Object.fromEntries(values.filter(([, value]) => value))).then(() => setOpen(false)),
        );
      }}
    >
      {children}
      <Failure error={task.error} />
      <div className="actions">
        <Button variant="ghost" onClick={() => setOpen(false)}>
          Cancel
        </Button>
        <Button variant="primary" type="submit" disabled={task.busy}>
          Add
        </Button>
      </div>
    </form>
  );
}

function focusFirstField(form: HTMLFormElement | null): void {
  form?.querySelector<HTMLElement>("input, select, textarea")?.focus();
}

export function TextField({
  label,
  hint,
  ...rest
}: ComponentProps<"input"> & { label: string; hint?: string }): ReactNode {
  return (
    <Field label={label} hint={hint}>
      <input className="input" autoComplete="off" {...rest} />
    </Field>
  );
}

/** Shows only when there is a choice. */
export function AgentField(): ReactNode {
  const agents = useLive((state) => state.agents);
  if (agents.length < 2) return null;
  return (
    <Field label="Agent">
      <select className="input" name="agent">
        {agents.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}

export function DestinationField(): ReactNode {
  const bot = useLive((state) => state.channels.find((channel) => channel.bot)?.id);
  if (bot === undefined) return null;
  return (
    <TextField
      label="Send the result to"
      name="channel"
      placeholder="Nowhere"
      hint={`Such as ${bot}, or ${bot}:CHAT.`}
    />
  );
}

/** A secret that the page is never told again. */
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
