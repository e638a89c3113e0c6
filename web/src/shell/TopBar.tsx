import {
  Activity,
  Coins,
  History,
  Inbox,
  type LucideIcon,
  Orbit,
  Search,
  Settings,
  TriangleAlert,
  Workflow,
} from "lucide-react";
import { type ReactNode, useEffect, useMemo } from "react";
import { Link, useLocation } from "wouter";
import { useShallow } from "zustand/react/shallow";
import type { Progress } from "../api/types.gen";
import { countProblems } from "../problems/problems";
import { useLive } from "../state/store";
import type { Tone } from "../ui/kinds";
import { Meter } from "../ui/Meter";
import { MODIFIER, showOverlay } from "./shortcuts";

export function TopBar({ inPipelines }: { inPipelines: boolean }): ReactNode {
  const approvals = useLive((state) => state.approvals.size);
  const sources = useLive(
    useShallow(({ diagnostics, tests, channels }) => ({ diagnostics, tests, channels })),
  );
  const problems = useMemo(() => countProblems(sources), [sources]);
  useEffect(() => {
    document.title = approvals > 0 ? `(${approvals}) Skillwire` : "Skillwire";
  }, [approvals]);

  return (
    <header className="top-bar">
      <h1 className="row brand">
        <img src="/icon.svg" alt="" width={22} height={22} />
        <span className="wide-only">Skillwire</span>
      </h1>
      <nav className="segmented" aria-label="Mode">
        <Link href="/" aria-current={inPipelines ? undefined : "page"}>
          <Orbit />
          <span className="wide-only">Constellation</span>
        </Link>
        <Link href="/pipelines" aria-current={inPipelines ? "page" : undefined}>
          <Workflow />
          <span className="wide-only">Pipeline</span>
        </Link>
      </nav>
      <div className="grow jobs">
        <Jobs />
      </div>
      <button type="button" className="button ghost palette-button" onClick={() => showOverlay("palette")}>
        <Search />
        <span className="wide-only">Search</span>
        <kbd className="wide-only">{MODIFIER} K</kbd>
      </button>
      <nav className="places" aria-label="Places">
        <NavLink href="/runs" icon={Activity} label="Runs" />
        <NavLink href="/costs" icon={Coins} label="Costs" />
        <NavLink href="/changes" icon={History} label="Changes" />
        <NavLink href="/approvals" icon={Inbox} label="Approvals" count={approvals} tone="warn" />
        <NavLink
          href="/problems"
          icon={TriangleAlert}
          label="Problems"
          count={problems.total}
          tone={problems.errors > 0 ? "danger" : "warn"}
        />
        <NavLink href="/settings" icon={Settings} label="Settings" />
      </nav>
    </header>
  );
}

type NavLinkProps = { href: string; icon: LucideIcon; label: string; count?: number; tone?: Tone };

function NavLink({ href, icon: Icon, label, count = 0, tone }: NavLinkProps): ReactNode {
  const [location] = useLocation();
  return (
    <Link
      href={location === href ? "/" : href}
      className="button ghost"
      title={label}
      aria-current={location.startsWith(href) ? "page" : undefined}
    >
      <Icon />
      <span className="roomy-only">{label}</span>
      {count > 0 && (
        <span className="badge" data-tone={tone}>
          {count > 99 ? "99+" : count}
        </span>
      )}
    </Link>
  );
}

function amount({ done, total, bytes }: Progress): string {
  const figure = (value: number): string => Math.round(bytes ? value / 1e6 : value).toLocaleString("en");
  return `${figure(done)}${total > 0 ? ` of ${figure(total)}` : ""}${bytes ? " MB" : ""}`;
}

/** Downloads and indexing. */
function Jobs(): ReactNode {
  const jobs = useLive((state) => state.progress);
  return [...jobs.values()].map((job) => (
    <div
      key={job.label}
      className="job small"
      role="progressbar"
      aria-label={job.label}
      aria-valuenow={job.done}
      aria-valuemax={job.total}
      aria-valuetext={amount(job)}
    >
      <div className="row">
        <span className="grow truncate">{job.label}</span>
        <span className="muted wide-only">{amount(job)}</span>
      </div>
      <Meter to={job.total > 0 ? job.done / job.total : 0} />
    </div>
  ));
}
