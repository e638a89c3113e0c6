import "./shell.css";
import { lazy, type ReactNode, Suspense } from "react";
import { Link, useRoute } from "wouter";
import { useLive } from "../state/store";
import { Toasts } from "../ui/toasts";

const PipelineMode = lazy(() => import("../pipelines/PipelineMode"));

export function App(): ReactNode {
  const ready = useLive((state) => state.status !== null);
  const [inPipelines] = useRoute("/pipelines/*?");
  return (
    <div className="app">
      <header className="top-bar">
        <nav className="segmented" aria-label="Mode">
          <Link href="/" aria-current={inPipelines ? undefined : "page"}>
            Constellation
          </Link>
          <Link href="/pipelines" aria-current={inPipelines ? "page" : undefined}>
            Pipeline
          </Link>
        </nav>
      </header>
      <main className="workspace">
        <Suspense>{ready && inPipelines && <PipelineMode />}</Suspense>
      </main>
      <Toasts />
    </div>
  );
}
