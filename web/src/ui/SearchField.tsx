import { Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = Omit<ComponentProps<"input">, "onChange"> & { label: string; onChange: (text: string) => void };

export function SearchField({ label, onChange, ...rest }: Props): ReactNode {
  return (
    <div className="search-field">
      <Search />
      <input
        className="input"
        aria-label={label}
        placeholder={label}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
    </div>
  );
}
