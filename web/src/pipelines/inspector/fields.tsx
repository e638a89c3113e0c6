// The inspector's controls. An empty one means that the key is left out of the file.

import { type ReactNode, type Ref, useEffect, useEffectEvent, useId, useState } from "react";
import type { JsonValue } from "../../api/types.gen";
import { Field } from "../../ui/basics";
import { useEditor, useEditorState } from "../context";
import type { Path } from "../model/unparsed";
import { readJson, same } from "../model/values";

type Props<T> = {
  label: string;
  hint?: ReactNode;
  placeholder?: string;
  value: T | undefined;
  onChange: (value: T | undefined) => void;
};

export function Section({
  title,
  action,
  children,
}: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="inspector-section stack" aria-label={title}>
      <header className="row">
        <h3 className="grow">{title}</h3>
        {action}
      </header>
      {children}
    </section>
  );
}

function Suggestions({
  id,
  all,
  text,
}: {
  id: string;
  all: readonly string[] | undefined;
  text: string;
}): ReactNode {
  const matching = all?.filter((item) => item.includes(text)).slice(0, 50);
  return (
    matching && (
      <datalist id={id}>
        {matching.map((item) => (
          <option key={item} value={item} />
        ))}
      </datalist>
    )
  );
}

type TextProps = Props<string> & {
  multiline?: boolean;
  suggestions?: readonly string[];
  ref?: Ref<HTMLTextAreaElement>;
};

export function TextField({
  label,
  hint,
  placeholder,
  value = "",
  onChange,
  multiline,
  suggestions,
  ref,
}: TextProps): ReactNode {
  const list = useId();
  const control = {
    className: "input",
    placeholder,
    value,
    spellCheck: false,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || undefined),
  };
  return (
    <Field label={label} hint={hint}>
      {multiline ? (
        <textarea ref={ref} rows={2} {...control} />
      ) : (
        <input list={suggestions && list} {...control} />
      )}
      <Suggestions id={list} all={suggestions} text={value} />
    </Field>
  );
}

type Parsed<T> = { value: T | undefined } | { error: string };

/** The setting that a field stands for. Text that is no value for it is kept with the draft, and holds up a save. */
type Setting = { at?: [stage: string, ...path: Path] };

type ParsedProps<T> = Props<T> &
  Setting & {
    read: (text: string) => Parsed<T>;
    write: (value: T) => string;
    multiline?: boolean;
    suggestions?: readonly string[];
    /** Hands the value on at Enter or when the focus leaves, and not for each key. */
    onLeaving?: boolean;
  };

/** Keeps what was typed while it is not a value yet, and says why it is not. */
function ParsedField<T>({
  label,
  hint,
  placeholder,
  value,
  onChange,
  read,
  write,
  multiline,
  suggestions,
  onLeaving,
  at,
}: ParsedProps<T>): ReactNode {
  const list = useId();
  const editor = useEditor();
  const [stage = "", ...path] = at ?? [];
  const unparsed = useEditorState(() => at && editor.unparsedAt(stage, path));
  // `replaces` is the value that the text belongs to. After an undo the value is another, and the text is dropped.
  // `valueBefore` is the value from before the typing began.
  const [last, setTyped] = useState<{ text: string; replaces: T | undefined; valueBefore: T | undefined }>();
  const typed = last && same(last.replaces, value) ? last : undefined;
  const text = unparsed?.text ?? typed?.text ?? (value === undefined ? "" : write(value));
  const reading = unparsed || typed ? read(text) : { value };
  const error = "error" in reading ? reading.error : undefined;
  function change(next: string): void {
    const result = read(next);
    const valueBefore = typed ? typed.valueBefore : value;
    if (at && "error" in result) {
      // On the way to `1,5` the text was `1`, which must not stay as the value.
      if (!same(valueBefore, value)) onChange(valueBefore);
      setTyped(undefined);
      editor.setUnparsed(stage, path, { label, text: next, error: result.error });
      return;
    }
    const taken = !onLeaving && "value" in result;
    setTyped({ text: next, replaces: taken ? result.value : value, valueBefore });
    if (at) editor.setUnparsed(stage, path);
    if (taken) onChange(result.value);
  }
  function leave(): void {
    const due = onLeaving && "value" in reading && !same(reading.value, value);
    setTyped(typed && !due ? { ...typed, valueBefore: value } : undefined);
    if (!due) return;
    if (at) editor.setUnparsed(stage, path);
    onChange(reading.value);
  }
  // Closing or reloading the page fires no blur event. `pagehide` would be too late, since the
  // next page may have read the draft by then.
  const onUnload = useEffectEvent(leave);
  useEffect(() => {
    const listener = (): void => onUnload();
    addEventListener("beforeunload", listener);
    return () => removeEventListener("beforeunload", listener);
  }, []);
  const control = {
    placeholder,
    value: text,
    spellCheck: false,
    "aria-invalid": error !== undefined,
    onBlur: leave,
    onChange: ({ target }: { target: { value: string } }) => change(target.value),
  };
  return (
    <Field
      label={label}
      hint={
        error ? (
          <span className="toned" data-tone="danger" role="alert">
            {error}
          </span>
        ) : (
          hint
        )
      }
    >
      {multiline ? (
        <textarea className="input mono" rows={2} {...control} />
      ) : (
        <input
          className="input"
          list={suggestions && list}
          {...control}
          onKeyDown={({ key }) => key === "Enter" && leave()}
        />
      )}
      <Suggestions id={list} all={suggestions} text={text} />
    </Field>
  );
}

export function NumberField({
  min,
  whole,
  required,
  ...props
}: Props<number> & Setting & { min: number; whole?: boolean; required?: boolean }): ReactNode {
  function read(text: string): Parsed<number> {
    if (text.trim() === "" && !required) return { value: undefined };
    const value = Number(text);
    const valid =
      /^[\d.]+$/.test(text.trim()) && value >= min && value < 2 ** 32 && (!whole || Number.isInteger(value));
    if (valid) return { value };
    // `1,500` is one and a half to some, and fifteen hundred to others.
    const comma = whole ? ", with no comma" : ", with a point for decimals and no comma";
    return { error: `Use a ${whole ? "whole " : ""}number from ${min}${text.includes(",") ? comma : ""}.` };
  }
  return <ParsedField {...props} read={read} write={String} />;
}

export function JsonField(props: Props<JsonValue> & Setting): ReactNode {
  function read(text: string): Parsed<JsonValue> {
    const parsed = text.trim() === "" ? { value: undefined } : readJson(text);
    return "error" in parsed ? parsed : { value: (parsed.value ?? undefined) as JsonValue | undefined };
  }
  return <ParsedField {...props} multiline read={read} write={(value) => JSON.stringify(value, null, 2)} />;
}

/** `3` and `true` are JSON values, and whatever is not JSON is text, as is a number that would be rounded. */
export function ValueField(props: Props<JsonValue>): ReactNode {
  function read(text: string): { value: JsonValue | undefined } {
    const parsed = readJson(text);
    return {
      value: "value" in parsed && parsed.value !== null ? (parsed.value as JsonValue) : text || undefined,
    };
  }
  const write = (value: JsonValue): string =>
    typeof value === "string" && read(value).value === value ? value : JSON.stringify(value);
  return <ParsedField {...props} read={read} write={write} />;
}

type NameProps = Setting & {
  label: string;
  hint?: string;
  value: string;
  suggestions?: readonly string[];
  problem: (name: string) => string | null;
  onChange: (name: string) => void;
};

/** A name that other things refer to, so it changes only once it is finished. */
export function NameField({ problem, onChange, ...props }: NameProps): ReactNode {
  function read(text: string): Parsed<string> {
    const error = text.trim() === props.value ? null : problem(text.trim());
    return error === null ? { value: text.trim() } : { error };
  }
  return (
    <ParsedField
      {...props}
      onLeaving
      read={read}
      write={String}
      onChange={(name) => name && onChange(name)}
    />
  );
}
