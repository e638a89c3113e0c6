import type { ReactNode } from "react";

type Props = { names: readonly string[]; chosen: number; onChoose: (index: number) => void };

export function Tabs({ names, chosen, onChoose }: Props): ReactNode {
  return (
    <div className="segmented preview-tabs">
      {names.map((name, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the names never change, and two may be alike
        <button key={index} type="button" aria-pressed={index === chosen} onClick={() => onChoose(index)}>
          {name}
        </button>
      ))}
    </div>
  );
}
