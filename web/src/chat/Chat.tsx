import "./chat.css";
import { History, MessagesSquare, Pin, SquarePen } from "lucide-react";
import { type ReactNode, Suspense, useDeferredValue, useEffect, useMemo, useRef } from "react";
import { useFileDrop } from "../files/attaching";
import { BackgroundProcesses } from "../sandbox/views";
import { isActive, messageLabel } from "../state/run";
import { useLive } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Badge, Empty, Failure } from "../ui/basics";
import { onDemand } from "../ui/onDemand";
import { useOffer } from "../undo/rewind";
import { Composer } from "./Composer";
import { commandFor, useCatalog } from "./commands";
import { addressToSkill, useComposedText, useComposing } from "./draft";
import { focusComposer, newConversation, useSession } from "./session";
import { type OpenConversation, useConversation } from "./useConversation";

/** It brings the Markdown parser, so it loads only once the first message is being typed. */
const Turns = onDemand(() => import("./Turn"));
const ConversationList = onDemand(() => import("./ConversationList"));
const RewindDialog = onDemand(() => import("../undo/RewindDialog"));
/** Within this many pixels of the end, the transcript follows new text. */
const FOLLOW_PX = 48;
const SUGGESTIONS = 4;

export function Chat(): ReactNode {
  const conversation = useSession((session) => session.conversation);
  const showsList = useSession((session) => session.showsList);
  // Later messages wait for the first run, or have joined it.
  const running = useLive((state) => {
    const active = [...state.runs.values()].filter(
      (run) => run.conversation === conversation && isActive(run) && run.joined === null,
    );
    return (active.find(({ status }) => status === "running") ?? active.at(-1))?.id;
  });
  const dropping = useFileDrop(useComposing().key, focusComposer);
  const offer = useDeferredValue(useOffer());
  const buttons = (
    <>
      <IconButton
        icon={History}
        label="Conversations"
        aria-pressed={showsList}
        onClick={() => useSession.setState({ showsList: !showsList })}
      />
      <IconButton
        icon={SquarePen}
        label="New conversation"
        onClick={() => {
          newConversation();
          focusComposer();
        }}
      />
    </>
  );
  return (
    <aside className="chat" aria-label="Chat" {...dropping}>
      <div className="chat-buttons">{buttons}</div>
      {showsList ? (
        <>
          <header className="row">
            <h2>Conversations</h2>
          </header>
          <Suspense>
            <ConversationList />
          </Suspense>
        </>
      ) : (
        <>
          <Conversation key={conversation} id={conversation} />
          <BackgroundProcesses conversation={conversation} onStop={focusComposer} />
          <Composer running={running} />
        </>
      )}
      <Suspense>{offer && <RewindDialog {...offer} />}</Suspense>
    </aside>
  );
}

function Conversation({ id }: { id: string }): ReactNode {
  const open = useConversation(id);
  const agent = useLive((state) => state.runs.get(open.runs[0] ?? "")?.agent);
  const firstMessage = useLive((state) =>
    messageLabel(state.runs.get(open.runs[0] ?? "") ?? { message: "" }),
  );
  return (
    <>
      <header className="row">
        <h2 className="truncate">
          {open.about?.title || firstMessage || (open.loading ? "" : "New conversation")}
        </h2>
        {agent !== undefined && agent !== "default" && (
          <Badge title="This conversation's agent">{agent}</Badge>
        )}
        {open.about?.pinned && (
          <Badge tone="skill" icon={Pin} title="This skill answers every message that has no trigger">
            {open.about.pinned}
          </Badge>
        )}
      </header>
      <Transcript {...open} />
    </>
  );
}

function Transcript({ runs, loading, error, loadEarlier }: OpenConversation): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const lastTop = useRef(0);
  const typing = useComposedText() !== "";

  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild) return;
    const observer = new ResizeObserver(
      () => following.current && element.scrollTo({ top: element.scrollHeight }),
    );
    observer.observe(element);
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);

  const latest = runs.at(-1);
  useEffect(() => {
    if (latest) following.current = true;
  }, [latest]);

  return (
    <div
      ref={scroller}
      className="transcript"
      role="log"
      aria-label="Messages"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        // Growing text also moves the end away, so only scrolling up stops the following.
        if (scrollHeight - scrollTop - clientHeight < FOLLOW_PX) following.current = true;
        else if (scrollTop < lastTop.current) following.current = false;
        lastTop.current = scrollTop;
      }}
    >
      <div className="turns">
        <Failure error={error} />
        {loadEarlier && (
          <Button variant="ghost" compact onClick={loadEarlier}>
            Show earlier messages
          </Button>
        )}
        <Suspense>{(typing || runs.length > 0) && <Turns ids={runs} />}</Suspense>
        {runs.length === 0 && !loading && <Welcome />}
      </div>
    </div>
  );
}

function Welcome(): ReactNode {
  // Deferred, because filtering thousands of skills would delay the card of one that was just saved.
  const catalog = useDeferredValue(useCatalog());
  const skills = useMemo(
    () =>
      [...catalog.skills.values()]
        .filter((skill) => skill.status === "ready" && skill.triggers.length > 0 && !skill.fallback)
        .slice(0, SUGGESTIONS),
    [catalog],
  );
  return (
    <div className="welcome">
      <Empty icon={MessagesSquare} title="Ask for anything">
        <p>The brain picks a skill for your message. To pick one yourself, start with its trigger.</p>
      </Empty>
      {skills.map((skill) => (
        <button type="button" key={skill.id} className="suggestion row" onClick={() => addressToSkill(skill)}>
          <code>{commandFor(skill, catalog)}</code>
          <span className="truncate muted small">{skill.description}</span>
        </button>
      ))}
    </div>
  );
}
