import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

type Props = {
  summary: ReactNode;
  className?: string;
  /** Applies until a person opens or closes it. */
  open?: boolean;
  children: ReactNode;
};

/** What is folded away is not rendered. */
export function Fold({ summary, className = "", open = false, children }: Props): ReactNode {
  const [chosen, setChosen] = useState<boolean>();
  const shown = chosen ?? open;
  return (
    <details
      className={`fold ${className}`}
      open={shown}
      onToggle={({ target, currentTarget }) =>
        target === currentTarget && currentTarget.open !== shown && setChosen(currentTarget.open)
      }
    >
      <summary>
        {summary}
        <ChevronRight className="chevron" />
      </summary>
      {shown && <div className="stack">{children}</div>}
    </details>
  );
}
