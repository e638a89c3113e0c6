import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Tone } from "./kinds";

type BadgeProps = { tone?: Tone; icon?: LucideIcon; title?: string; children: ReactNode };

export function Badge({ tone = "neutral", icon: Icon, title, children }: BadgeProps): ReactNode {
  return (
    <span className="badge" data-tone={tone} title={title}>
      {Icon && <Icon />}
      <span className="truncate">{children}</span>
    </span>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="spinner" />;
}

export const NOTICE_ICONS = { danger: CircleAlert, warn: TriangleAlert, ok: CircleCheck, neutral: Info };

export function Notice({
  tone,
  children,
}: {
  tone: keyof typeof NOTICE_ICONS;
  children: ReactNode;
}): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className="notice" data-tone={tone}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

/** Shows what stands between backticks as code. */
export function WithCode({ text }: { text: string }): ReactNode {
  const parts = text.split(/`([^`]+)`/);
  // biome-ignore lint/suspicious/noArrayIndexKey: a part has no id but its index
  return parts.map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

/** A dialog's form can be taller than the window, and would then seem to do nothing. */
function revealInDialog(element: HTMLElement | null): void {
  if (element?.closest("dialog")) element.scrollIntoView({ block: "nearest" });
}

/** Says why a request failed, if it did. */
export function Failure({ error }: { error: string | null | undefined }): ReactNode {
  if (!error) return null;
  return (
    <div role="alert" ref={revealInDialog}>
      <Notice tone="danger">
        <p className="verbatim">
          <WithCode text={error} />
        </p>
      </Notice>
    </div>
  );
}

/** Labels the one control that it holds. */
export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="field">
      {/* biome-ignore lint/a11y/noLabelWithoutControl: the control is the child */}
      <label className="field">
        <span className="field-label">{label}</span>
        {children}
      </label>
      {hint && <span className="small muted">{hint}</span>}
    </div>
  );
}

/** An empty state. `children` say what to do next. */
export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
