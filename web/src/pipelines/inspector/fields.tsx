// The inspector's controls. An empty one means that the key is left out of the file.

import { type ReactNode, type Ref, useId, useState } from "react";
import type { JsonValue } from "../../api/types.gen";
import { Field } from "../../ui/basics";
import { parseJson, same } from "../model/values";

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
    ...{ className: "input", placeholder, value, spellCheck: false },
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

type Reading<T> = { value: T | undefined } | { error: string };

type ParsedProps<T> = Props<T> & {
  read: (text: string) => Reading<T>;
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
}: ParsedProps<T>): ReactNode {
  const list = useId();
  // `over` is the value that the text belongs to. After an undo the value is another, and the text is dropped.
  const [typed, setTyped] = useState<{ text: string; over: T | undefined }>();
  const text = typed && same(typed.over, value) ? typed.text : value === undefined ? "" : write(value);
  const reading = text === typed?.text ? read(text) : { value };
  const error = "error" in reading ? reading.error : undefined;
  function change(next: string): void {
    const result = read(next);
    const taken = !onLeaving && "value" in result;
    setTyped({ text: next, over: taken ? result.value : value });
    if (taken) onChange(result.value);
  }
  function leave(): void {
    if (!onLeaving || !("value" in reading) || same(reading.value, value)) return;
    setTyped(undefined);
    onChange(reading.value);
  }
  const control = {
    ...{ placeholder, value: text, spellCheck: false, "aria-invalid": error !== undefined, onBlur: leave },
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
}: Props<number> & { min: number; whole?: boolean; required?: boolean }): ReactNode {
  function read(text: string): Reading<number> {
    if (text.trim() === "" && !required) return { value: undefined };
    const value = Number(text);
    const valid = value >= min && value < 2 ** 32 && (!whole || Number.isInteger(value));
    return valid ? { value } : { error: `Use a ${whole ? "whole " : ""}number from ${min}.` };
  }
  return <ParsedField {...props} read={read} write={String} />;
}

export function JsonField(props: Props<JsonValue>): ReactNode {
  function read(text: string): Reading<JsonValue> {
    const parsed = text.trim() === "" ? { value: undefined } : parseJson(text);
    return "error" in parsed
      ? { error: `Not applied. ${parsed.error}` }
      : { value: (parsed.value ?? undefined) as JsonValue | undefined };
  }
  return <ParsedField {...props} multiline read={read} write={(value) => JSON.stringify(value, null, 2)} />;
}

/** `3` and `true` are JSON values, and whatever is not JSON is text. */
export function ValueField(props: Props<JsonValue>): ReactNode {
  function read(text: string): { value: JsonValue | undefined } {
    const parsed = parseJson(text);
    return {
      value: "value" in parsed && parsed.value !== null ? (parsed.value as JsonValue) : text || undefined,
    };
  }
  const write = (value: JsonValue): string =>
    typeof value === "string" && read(value).value === value ? value : JSON.stringify(value);
  return <ParsedField {...props} read={read} write={write} />;
}

type NameProps = {
  label: string;
  hint?: string;
  value: string;
  suggestions?: readonly string[];
  problem: (name: string) => string | null;
  onChange: (name: string) => void;
};

/** A name that other things refer to, so it changes only once it is finished. */
export function NameField({ problem, onChange, ...props }: NameProps): ReactNode {
  function read(text: string): Reading<string> {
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
