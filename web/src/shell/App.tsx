import "./shell.css";
import { CloudOff, KeyRound } from "lucide-react";
import { type ReactNode, Suspense, useDeferredValue, useState } from "react";
import { useRoute, useSearchParams } from "wouter";
import { usePreviewed } from "../files/previewing";
import { useConnection, useLive } from "../state/store";
import { readStored, writeStored } from "../state/stored";
import { Button } from "../ui/Button";
import { Empty, Failure, Spinner } from "../ui/basics";
import { Code } from "../ui/Code";
import { onDemand, usePartMissing } from "../ui/onDemand";
import { Toasts } from "../ui/toasts";
import { Boundary } from "./Boundary";
import { Constellation } from "./Constellation";
import { useOverlay, useShortcuts } from "./shortcuts";
import { TopBar } from "./TopBar";

const PipelineMode = onDemand(() => import("../pipelines/PipelineMode"));
const FirstVisit = onDemand(() => import("../settings/FirstVisit"));
const Palette = onDemand(() => import("./Palette"));
const Preview = onDemand(() => import("../files/preview/Preview"));
const ShortcutList = onDemand(() => import("./ShortcutList"));

/** Why the server turned a login link away, by the name that it puts in the address. */
const REFUSED_LOGINS = new Map([
  ["used", "This link was used already, or has expired. Each link logs in one browser, once."],
  ["locked", "There were too many failed logins. Wait a minute, then open the link again."],
]);

export function App(): ReactNode {
  const [search] = useSearchParams();
  const refusal = REFUSED_LOGINS.get(search.get("login") ?? "");
  const ready = useLive((state) => state.status !== null);
  const connection = useConnection();
  if (ready) return <Workspace />;
  return (
    <main className="gate">
      {connection === "logged-out" && (
        <Empty icon={KeyRound} title="Log in to Skillwire">
          <Failure error={refusal} />
          <p>
            {!refusal && "Open the link that the server printed when it started. "}For a new link, run this in
            a terminal:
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
  const previewed = useDeferredValue(usePreviewed());
  const [welcoming, setWelcoming] = useState(useLive.getState().status?.starter && !readStored("welcomed"));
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
          {previewed && <Preview {...previewed} />}
          {welcoming && (
            <FirstVisit
              onClose={() => {
                writeStored("welcomed", true);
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
  const partMissing = usePartMissing();
  return (
    <div role="status">
      {partMissing && connection === "live" && (
        <p className="banner" data-tone="warn">
          A part of the page could not be loaded. What you have typed is kept.
          <Button compact onClick={() => location.reload()}>
            Reload
          </Button>
        </p>
      )}
      {connection === "lost" && (
        <p className="banner" data-tone="warn">
          <Spinner />
          The connection to the server is lost. Reconnecting… What you open meanwhile shows once it is back.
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
