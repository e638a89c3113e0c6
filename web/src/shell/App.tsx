import "./shell.css";
import { CloudOff, KeyRound } from "lucide-react";
import { lazy, type ReactNode, Suspense, useDeferredValue, useState } from "react";
import { useRoute } from "wouter";
import { useConnection, useLive } from "../state/store";
import { recall, remember } from "../state/stored";
import { Empty, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { Toasts } from "../ui/toasts";
import { Boundary } from "./Boundary";
import { Constellation } from "./Constellation";
import { useOverlay, useShortcuts } from "./shortcuts";
import { TopBar } from "./TopBar";

const PipelineMode = lazy(() => import("../pipelines/PipelineMode"));
const FirstVisit = lazy(() => import("../settings/FirstVisit"));
const Palette = lazy(() => import("./Palette"));
const ShortcutList = lazy(() => import("./ShortcutList"));

export function App(): ReactNode {
  const ready = useLive((state) => state.status !== null);
  const connection = useConnection();
  if (ready) return <Workspace />;
  return (
    <main className="gate">
      {connection === "logged-out" && (
        <Empty icon={KeyRound} title="Log in to Skillwire">
          <p>
            Open the link that the server printed when it started. For a new link, run this in a terminal:
          </p>
          <Code text="skillwire login" />
        </Empty>
      )}
      {connection === "lost" && (
        <Empty icon={CloudOff} title="The server does not answer">
          <p>This page goes on by itself once Skillwire is running.</p>
        </Empty>
      )}
    </main>
  );
}

function Workspace(): ReactNode {
  const [inPipelines] = useRoute("/pipelines/*?");
  const overlay = useDeferredValue(useOverlay());
  const [welcoming, setWelcoming] = useState(useLive.getState().status?.starter && !recall("welcomed"));
  useShortcuts();
  return (
    <div className="app">
      <TopBar inPipelines={inPipelines} />
      <ConnectionBanner />
      <main className="workspace">
        <Boundary key={String(inPipelines)}>
          <Suspense>{inPipelines ? <PipelineMode /> : <Constellation />}</Suspense>
        </Boundary>
      </main>
      <Boundary>
        <Suspense>
          {overlay === "palette" && <Palette />}
          {overlay === "shortcuts" && <ShortcutList />}
          {welcoming && (
            <FirstVisit
              onClose={() => {
                remember("welcomed", true);
                setWelcoming(false);
              }}
            />
          )}
        </Suspense>
      </Boundary>
      <Toasts />
    </div>
  );
}

function ConnectionBanner(): ReactNode {
  const connection = useConnection();
  return (
    <div role="status">
      {connection === "lost" && (
        <p className="banner" data-tone="warn">
          <Spinner />
          The connection to the server is lost. Reconnecting…
        </p>
      )}
      {connection === "logged-out" && (
        <p className="banner" data-tone="danger">
          <KeyRound />
          <span>
            You are logged out. Open the link that the server printed, or run <code>skillwire login</code>.
          </span>
        </p>
      )}
    </div>
  );
}
