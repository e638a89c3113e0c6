// Lists that are filtered by typing, while the focus stays in the field.

import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { type Choice, search } from "./choices";
import { SearchField } from "./SearchField";

type ListBox<Item> = {
  current?: Item;
  /** For the field. */
  aria: Pick<ComponentProps<"input">, "aria-controls" | "aria-activedescendant" | "aria-autocomplete">;
  /** Says whether the list used the key. */
  onKey: (event: KeyboardEvent) => boolean;
  list: ReactNode;
};

/** The first row is active again whenever `query` changes. */
export function useListBox<Item extends Choice>(
  label: string,
  items: readonly Item[],
  query: string,
  onPick: (item: Item) => void,
): ListBox<Item> {
  const id = useId();
  const [cursor, setCursor] = useState({ query, index: 0 });
  const active = cursor.query === query ? Math.min(cursor.index, items.length - 1) : 0;
  const current = items[active];
  if (!current) return { aria: {}, onKey: () => false, list: null };

  function onKey(event: KeyboardEvent): boolean {
    if (event.nativeEvent.isComposing || event.shiftKey) return false;
    if (event.key === "Enter" && current) onPick(current);
    else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const index = (active + (event.key === "ArrowDown" ? 1 : items.length - 1)) % items.length;
      setCursor({ query, index });
      document.getElementById(`${id}-${index}`)?.scrollIntoView({ block: "nearest" });
    } else return false;
    event.preventDefault();
    return true;
  }

  const list = (
    <div id={id} className="choices" role="listbox" aria-label={label} tabIndex={-1}>
      {items.map((item, index) => (
        <button
          type="button"
          key={item.id}
          id={`${id}-${index}`}
          role="option"
          tabIndex={-1}
          aria-selected={index === active}
          onPointerMove={() => index !== active && setCursor({ query, index })}
          onMouseDown={(event) => event.preventDefault()}
          onClick={() => onPick(item)}
        >
          {item.icon && <item.icon className="muted" />}
          <span className="choice-label truncate">{item.label}</span>
          <span className="grow truncate muted small">{item.detail}</span>
          {item.hint && <span className="choice-hint truncate muted mono">{item.hint}</span>}
        </button>
      ))}
    </div>
  );
  return {
    aria: { "aria-controls": id, "aria-activedescendant": `${id}-${active}`, "aria-autocomplete": "list" },
    onKey,
    list,
    current,
  };
}

type Props<Item> = { label: string; items: readonly Item[]; onPick: (item: Item) => void; initial?: string };

export function Picker<Item extends Choice>({ label, items, onPick, initial = "" }: Props<Item>): ReactNode {
  const [query, setQuery] = useState(initial);
  const { aria, onKey, list } = useListBox(label, search(items, query), query, onPick);
  return (
    <div className="picker stack">
      <SearchField
        label={label}
        role="combobox"
        aria-expanded={list !== null}
        value={query}
        onChange={setQuery}
        onKeyDown={onKey}
        {...aria}
      />
      {list ?? <p className="muted picker-none">Nothing matches.</p>}
    </div>
  );
}
