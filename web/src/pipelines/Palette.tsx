import { type DragEvent, type ReactNode, useMemo, useState } from "react";
import { useShallow } from "zustand/react/shallow";
import { useLive } from "../state/store";
import { KindIcon } from "../ui/kinds";
import { useListBox } from "../ui/Picker";
import { SearchField } from "../ui/SearchField";
import { STAGE_DRAG } from "./board/Board";
import { useCamera } from "./board/view";
import { useEditor } from "./context";
import { groupOffers, type Offer, offersOf } from "./model/offers";
import { kindOf } from "./model/stage";

const LABEL = "Search stages";

export function useOffers(): Offer[] {
  const { id } = useEditor();
  const known = useLive(
    useShallow(({ defaultSkills, tools, pipelines }) => ({ skills: defaultSkills, tools, pipelines })),
  );
  return useMemo(() => offersOf(known, id), [known, id]);
}

function startDrag({ dataTransfer }: DragEvent, { blueprint }: Offer): void {
  dataTransfer.setData(STAGE_DRAG, JSON.stringify({ stages: [blueprint] }));
  dataTransfer.effectAllowed = "copy";
}

export function Palette(): ReactNode {
  const editor = useEditor();
  const camera = useCamera();
  const offers = useOffers();
  const [query, setQuery] = useState("");
  const groups = useMemo(() => groupOffers(offers, query), [offers, query]);
  const shown = groups.flatMap((shelf) => shelf.offers);
  function add({ blueprint }: Offer): void {
    setQuery("");
    editor.add(blueprint);
    camera.focusBoard();
  }
  const { aria, onKey, current } = useListBox(LABEL, shown, query, add);
  const list = aria["aria-controls"];
  return (
    <aside className="stage-palette" aria-label="Palette">
      <SearchField
        label={LABEL}
        role="combobox"
        aria-expanded={shown.length > 0}
        value={query}
        onChange={setQuery}
        onKeyDown={onKey}
        {...aria}
      />
      {shown.length === 0 ? (
        <p className="shelf-note">Nothing matches.</p>
      ) : (
        <div id={list} className="shelves" role="listbox" aria-label={LABEL} tabIndex={-1}>
          {groups.map(({ group, offers: items, more }) => (
            <fieldset key={group} aria-label={group}>
              <p className="shelf-note" aria-hidden>
                {group}
              </p>
              {items.map((offer) => (
                // biome-ignore lint/a11y/useKeyWithClickEvents: the search field has the keys
                <div
                  key={offer.id}
                  id={`${list}-${shown.indexOf(offer)}`}
                  className="row"
                  role="option"
                  tabIndex={-1}
                  aria-selected={offer === current}
                  aria-label={offer.label}
                  title={offer.detail}
                  draggable
                  onDragStart={(event) => startDrag(event, offer)}
                  onDragEnd={({ dataTransfer }) => dataTransfer.dropEffect !== "none" && setQuery("")}
                  onClick={() => add(offer)}
                >
                  <KindIcon kind={kindOf(offer.blueprint)} />
                  <div className="grow">
                    <p className="truncate">{offer.label}</p>
                    <p className="truncate small muted">{offer.detail}</p>
                  </div>
                </div>
              ))}
              {more > 0 && (
                <p className="shelf-note" aria-hidden>
                  Search to find {more.toLocaleString("en")} more.
                </p>
              )}
            </fieldset>
          ))}
        </div>
      )}
    </aside>
  );
}
