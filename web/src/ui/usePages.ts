import { useState } from "react";
import { useLoaded } from "./requests";

export type Pages<Item> = {
  items: Item[] | undefined;
  error: string | undefined;
  reload: () => void;
  /** Present when there are older items. */
  showMore: (() => void) | undefined;
};

const PAGE = 30;
const DEBOUNCE_MS = 120;

/** The newest items of a list that the server gives in pages. `fetchPage` gets the last item's cursor. */
export function usePages<Item extends { id: string | number }>(
  key: string,
  fetchPage: (before?: string) => Promise<Item[]>,
  cursorOf = (item: Item): string => String(item.id),
): Pages<Item> {
  const [wanted, setWanted] = useState(PAGE);
  const { value, error, reload } = useLoaded(
    `${wanted} ${key}`,
    async () => {
      const items = await fetchPage();
      for (let page = items; page.length > 0 && items.length <= wanted; items.push(...page)) {
        page = await fetchPage(items.slice(-1).map(cursorOf)[0]);
      }
      return items;
    },
    DEBOUNCE_MS,
  );
  const more = value !== undefined && value.length > wanted;
  return {
    items: value?.slice(0, wanted),
    error,
    reload,
    showMore: more ? () => setWanted(wanted + PAGE) : undefined,
  };
}
