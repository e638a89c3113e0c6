import { Search } from "lucide-react";
import { type DragEvent, type KeyboardEvent, type ReactNode, useId, useMemo, useState } from "react";
import { KindIcon } from "../ui/kinds";
import { type Option, search } from "./model/offers";

type Props<T> = {
  label: string;
  options: readonly T[];
  onPick: (option: T) => void;
  /** With it, the options can be dragged. */
  onDrag?: (option: T, event: DragEvent) => void;
};

/** A searchable list that is worked from its search field. */
export function Picker<T extends Option>({ label, options, onPick, onDrag }: Props<T>): ReactNode {
  const list = useId();
  const [query, setQuery] = useState("");
  const [cursor, setCursor] = useState(0);
  const groups = useMemo(() => search(options, query), [options, query]);
  const shown = groups.flatMap((found) => found.options);
  const active = shown[cursor];
  const idOf = (option: T): string => `${list}-${shown.indexOf(option)}`;

  function change(text: string): void {
    setQuery(text);
    setCursor(0);
  }

  function pick(option: T): void {
    change("");
    onPick(option);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.nativeEvent.isComposing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" && active) {
      pick(active);
    } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && shown.length > 0) {
      const next = (cursor + (event.key === "ArrowDown" ? 1 : shown.length - 1)) % shown.length;
      setCursor(next);
      document.getElementById(`${list}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <div className="picker">
      <label className="picker-search">
        <Search />
        <input
          className="input"
          role="combobox"
          aria-label={label}
          aria-expanded
          aria-controls={list}
          aria-activedescendant={active && idOf(active)}
          placeholder={label}
          autoComplete="off"
          value={query}
          onChange={(event) => change(event.target.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      {shown.length === 0 && <p className="picker-note">Nothing matches.</p>}
      <div id={list} className="picker-list" role="listbox" aria-label={label} tabIndex={-1}>
        {groups.map(({ group, options: found, more }) => (
          <fieldset key={group} aria-label={group}>
            <p className="picker-group" aria-hidden>
              {group}
            </p>
            {found.map((option) => (
              // biome-ignore lint/a11y/useKeyWithClickEvents: the search field has the keys
              <div
                key={option.key}
                id={idOf(option)}
                className="picker-option row"
                role="option"
                tabIndex={-1}
                aria-selected={option === active}
                aria-label={option.title}
                title={option.detail}
                draggable={onDrag !== undefined}
                onDragStart={(event) => onDrag?.(option, event)}
                onClick={() => pick(option)}
              >
                <KindIcon kind={option.kind} />
                <div className="grow">
                  <p className="truncate">{option.title}</p>
                  <p className="truncate small muted">{option.detail}</p>
                </div>
              </div>
            ))}
            {more > 0 && (
              <p className="picker-note" aria-hidden>
                Search to find {more.toLocaleString("en")} more.
              </p>
            )}
          </fieldset>
        ))}
      </div>
    </div>
  );
}
