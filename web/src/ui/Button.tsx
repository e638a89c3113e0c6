import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";

type Props = ComponentProps<"button"> & {
  variant?: "plain" | "primary" | "ghost" | "danger";
  compact?: boolean;
  icon?: LucideIcon;
};

export function Button({
  variant = "plain",
  compact,
  icon: Icon,
  className = "",
  children,
  ...rest
}: Props): ReactNode {
  return (
    <button type="button" className={`button ${variant} ${compact ? "compact" : ""} ${className}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="ghost" className="square" aria-label={label} title={label} {...rest} />;
}
