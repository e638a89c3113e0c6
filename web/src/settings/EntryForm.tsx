// The forms in the settings. What is typed into one is a draft, which outlasts the dialog and a reload.

import { Plus } from "lucide-react";
import { type ComponentProps, createContext, type ReactNode, use, useRef } from "react";
import { mayHoldKey, useDraft } from "../state/drafts";
import { useLive } from "../state/store";
import { Button } from "../ui/Button";
import { Failure, Field } from "../ui/basics";
import { submitting, useTask } from "../ui/requests";
import { SelectField } from "../ui/SelectField";

/** By the names of the fields. */
export type Values = Record<string, string>;

export type Form = {
  /** From `begin`, or the first change, until `end`. */
  open: boolean;
  typed: Values;
  /** What was typed, over what the form began with. */
  values: Values;
  /** Only the fields that differ from what the form began with, trimmed. */
  changes: Values;
  set: (name: string, value: string) => void;
  begin: () => void;
  end: () => void;
};

const SECRET_FIELDS = ["api_key", "token", "json"];
const mayHoldSecret = (name: string, value: string): boolean =>
  (SECRET_FIELDS.includes(name) && value !== "") || (name.endsWith("url") && mayHoldKey(value));

const without = (values: Values | undefined, name: string): Values =>
  Object.fromEntries(Object.entries(values ?? {}).filter(([key]) => key !== name));

export function useForm(key: string, initial: Values = {}): Form {
  const [plain, setPlain] = useDraft<Values>(`form.${key}`);
  const [secret, setSecret] = useDraft<Values>(`secret.${key}`, { secret: true });
  const typed = { ...plain, ...secret };
  const trimmed = Object.entries(typed).map(([name, value]): [string, string] => [name, value.trim()]);
  return {
    open: plain !== undefined,
    typed,
    values: { ...initial, ...typed },
    changes: Object.fromEntries(trimmed.filter(([name, value]) => value !== (initial[name] ?? ""))),
    set(name, value) {
      const isSecret = mayHoldSecret(name, value);
      const secrets = isSecret ? { ...secret, [name]: value } : without(secret, name);
      setSecret(Object.keys(secrets).length > 0 ? secrets : undefined);
      setPlain(isSecret ? without(plain, name) : { ...plain, [name]: value });
    },
    begin: () => setPlain(plain ?? {}),
    end() {
      setPlain(undefined);
      setSecret(undefined);
    },
  };
}

/** All the values that are not empty, trimmed. */
export function filledIn({ values, changes }: Form): Values {
  return Object.fromEntries(Object.entries({ ...values, ...changes }).filter(([, value]) => value.trim()));
}

export const FormContext = createContext<Form | undefined>(undefined);

export function useField(name: string): [string, (value: string) => void] {
  const form = use(FormContext);
  return [form?.values[name] ?? "", (value) => form?.set(name, value)];
}

type FormProps = {
  title: string;
  action: string;
  form: Form;
  onSubmit: () => Promise<unknown>;
  /** Called when it has been sent or cancelled. */
  onEnd: () => void;
  children: ReactNode;
};

export function EntryForm({ title, action, form, onSubmit, onEnd, children }: FormProps): ReactNode {
  const task = useTask();
  function end(): void {
    form.end();
    onEnd();
  }
  return (
    <form
      className="adder"
      aria-label={title}
      ref={focusFirstField}
      onSubmit={submitting(() => task.run(() => onSubmit().then(end)))}
    >
      <FormContext value={form}>{children}</FormContext>
      <Failure error={task.error} />
      <div className="actions">
        <Button variant="ghost" onClick={end}>
          Cancel
        </Button>
        <Button variant="primary" type="submit" aria-disabled={task.busy}>
          {action}
        </Button>
      </div>
    </form>
  );
}

export function focusFirstField(form: HTMLElement | null): void {
  form?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  form?.scrollIntoView({ block: "nearest" });
}

/** For the button that opens a form, which gets the focus back when the form ends. */
export function useOpener(): { ref: ComponentProps<"button">["ref"]; focus: () => void } {
  const ref = useRef<HTMLButtonElement>(null);
  return { ref, focus: () => void requestAnimationFrame(() => ref.current?.focus()) };
}

type AddFormProps = {
  title: string;
  initial?: Values;
  onAdd: (values: Values) => Promise<unknown>;
  children: ReactNode;
};

/** A button that unfolds into a form. */
export function AddForm({ title, initial, onAdd, children }: AddFormProps): ReactNode {
  const form = useForm(title, initial);
  const opener = useOpener();
  if (!form.open)
    return (
      <div>
        <Button ref={opener.ref} icon={Plus} onClick={form.begin}>
          {title}
        </Button>
      </div>
    );
  return (
    <EntryForm
      title={title}
      action="Add"
      form={form}
      onSubmit={() => onAdd(filledIn(form))}
      onEnd={opener.focus}
    >
      {children}
    </EntryForm>
  );
}

type TextProps = ComponentProps<"input"> & { name: string; label: string; hint?: string };

export function TextField({ name, label, hint, ...rest }: TextProps): ReactNode {
  const [value, set] = useField(name);
  return (
    <Field label={label} hint={hint}>
      <input
        className="input"
        autoComplete="off"
        value={value}
        onChange={(event) => set(event.target.value)}
        {...rest}
      />
    </Field>
  );
}

type AreaProps = ComponentProps<"textarea"> & { name: string; label: string; hint?: string };

export function AreaField({ name, label, hint, ...rest }: AreaProps): ReactNode {
  const [value, set] = useField(name);
  return (
    <div className="whole-width">
      <Field label={label} hint={hint}>
        <textarea className="input" value={value} onChange={(event) => set(event.target.value)} {...rest} />
      </Field>
    </div>
  );
}

export function ChoiceField({
  name,
  label,
  choices,
}: {
  name: string;
  label: string;
  choices: Values;
}): ReactNode {
  const [value, set] = useField(name);
  return <SelectField label={label} value={value} choices={choices} onChange={set} />;
}

/** The value of a box that is ticked. */
export const TICKED = "yes";

export function CheckField({ name, children }: { name: string; children: ReactNode }): ReactNode {
  const [value, set] = useField(name);
  return (
    <label className="row whole-width">
      <input
        type="checkbox"
        checked={value === TICKED}
        onChange={(event) => set(event.target.checked ? TICKED : "")}
      />
      <span>{children}</span>
    </label>
  );
}

export const choicesOf = (names: Iterable<string>): Values =>
  Object.fromEntries([...names].map((name) => [name, name]));

/** Shows only when there is a choice. No value means the default agent, which is the first. */
export function AgentField(): ReactNode {
  const names = useLive((state) => state.agents).map(({ name }) => name);
  const [value, set] = useField("agent");
  if (names.length < 2) return null;
  return (
    <SelectField label="Agent" value={value || (names[0] ?? "")} choices={choicesOf(names)} onChange={set} />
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
