import { X } from "lucide-react";
import { Fragment, type ReactNode, useEffect, useRef } from "react";
import { navigate } from "wouter/use-browser-location";
import { IconButton } from "./Button";

type Props = { title: string; icon?: ReactNode; actions?: ReactNode; children: ReactNode };

/** A sheet over the left of the canvas. It has a URL, so closing it goes back to the bare canvas. */
export function Panel({ title, icon, actions, children }: Props): ReactNode {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.focus({ preventScroll: true });
    return () => {
      if (opener instanceof HTMLElement && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <section
      ref={ref}
      className="panel card"
      aria-label={title}
      tabIndex={-1}
      onKeyDown={(event) => {
        if (event.key === "Escape" && !(event.target as HTMLElement).closest("dialog")) navigate("/");
      }}
    >
      <header className="row">
        {icon}
        <h2 className="grow truncate" title={title}>
          {title}
        </h2>
        {actions}
        <IconButton icon={X} label="Close" onClick={() => navigate("/")} />
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div className="panel-body" tabIndex={0}>
        {children}
      </div>
    </section>
  );
}

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack">
      <h3 className="section-title">{title}</h3>
      {children}
    </div>
  );
}

/** Names and values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl className="facts">
      {given.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
