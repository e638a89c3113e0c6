import { useState } from "react";
import { type Key, type Loaded, useCached } from "./cache";

export type Pages<Item> = Omit<Loaded<unknown>, "value"> & {
  items: Item[] | undefined;
  /** Present when there are older items. */
  showMore: (() => void) | undefined;
};

const PAGE = 30;
/** The key may hold the text of a search field. */
const TYPING_MS = 120;

/** The newest items of a list that the server gives in pages. `fetchPage` gets the last item's cursor. */
export function usePages<Item extends { id: string | number }>(
  key: Key,
  fetchPage: (before?: string) => Promise<Item[]>,
  cursorOf = (item: Item): string => String(item.id),
): Pages<Item> {
  const [wanted, setWanted] = useState(PAGE);
  async function read(): Promise<Item[]> {
    const items = await fetchPage();
    for (let page = items; page.length > 0 && items.length <= wanted; items.push(...page)) {
      page = await fetchPage(items.slice(-1).map(cursorOf)[0]);
    }
    return items;
  }
  const { value, ...rest } = useCached([...key, wanted], read, { debounceMs: TYPING_MS });
  const more = value !== undefined && value.length > wanted;
  return {
    ...rest,
    items: value?.slice(0, wanted),
    showMore: more ? () => setWanted(wanted + PAGE) : undefined,
  };
}
