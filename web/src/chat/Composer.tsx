import { ArrowUp, Sparkles, Square } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  Suspense,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { useHighlights } from "../canvas/highlights";
import { useHasFiles } from "../files/attached";
import { AttachButton, Attached, pasteFiles } from "../files/attaching";
import { SkillPicker } from "../skills/SkillPicker";
import { useLive, useSkill } from "../state/store";
import { Button, IconButton } from "../ui/Button";
import { Failure, Spinner } from "../ui/basics";
import { Dialog } from "../ui/Dialog";
import { errorText } from "../ui/errors";
import { onDemand } from "../ui/onDemand";
import { useListBox } from "../ui/Picker";
import { useCatalog } from "./commands";
import { completions, pickerFilter } from "./completions";
import {
  addressToSkill,
  cancelEdit,
  sendComposed,
  setComposed,
  useComposedText,
  useComposing,
} from "./draft";
import { COMPOSER_ID, chooseAgent, focusComposer, useSession } from "./session";
import { useLikely } from "./useLikely";

const NextTurn = onDemand(() => import("./NextTurn"));

/** `running` is the conversation's run that can be stopped. */
export function Composer({ running }: { running: string | undefined }): ReactNode {
  const { key, editing } = useComposing();
  const draft = useComposedText();
  const conversation = useSession((session) => session.started && session.conversation);
  const hasFiles = useHasFiles(key);
  const [waiting, setWaiting] = useState(false);
  const catalog = useCatalog();
  const starter = useLive((state) => state.status?.starter);
  const likely = useSkill(useHighlights((highlights) => highlights.likely[0]));
  const [dismissed, setDismissed] = useState<string>();
  const [picking, setPicking] = useState<string>();
  const [error, setError] = useState<string>();
  const field = useRef<HTMLTextAreaElement>(null);
  useLikely(draft);

  const offers = useMemo(
    () => (draft === dismissed ? [] : completions(draft, catalog)),
    [draft, dismissed, catalog],
  );
  const { aria, onKey, list, current } = useListBox("Commands", offers, draft, ({ label }) => {
    if (label === draft || pickerFilter(label) !== undefined) submit(label);
    else setComposed(`${label} `);
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: the field's height follows its text
  useLayoutEffect(() => {
    const element = field.current;
    if (!element) return;
    element.style.height = "";
    if (element.value !== "") element.style.height = `${element.scrollHeight}px`;
  }, [draft]);

  function submit(message: string): void {
    if (waiting || (message.trim() === "" && !hasFiles)) return;
    const filter = pickerFilter(message);
    setPicking(filter);
    setError(undefined);
    setComposed(filter === undefined ? message : "");
    if (filter !== undefined) return;
    setWaiting(hasFiles);
    // Without `useTask`, because the next message must not wait for the answer to this one.
    sendComposed(() => setWaiting(false)).catch((failure: unknown) => setError(errorText(failure)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Held down, it would pick a completion and then send it.
    if (event.key === "Enter" && event.repeat && !event.shiftKey) event.preventDefault();
    if (event.defaultPrevented || onKey(event) || event.nativeEvent.isComposing || event.shiftKey) return;
    if (event.key === "Escape") setDismissed(draft);
    else if (event.key === "Enter") submit(draft);
    else if (event.key === "Tab" && current) setComposed(`${current.label} `);
    else return;
    event.preventDefault();
  }

  return (
    <div className="composer stack">
      <Failure error={error} />
      {list && <div className="completions card">{list}</div>}
      {editing && (
        <p className="row small muted">
          <span className="grow">This replaces the message and all that follows it.</span>
          <Button
            variant="ghost"
            compact
            onClick={() => {
              cancelEdit();
              focusComposer();
            }}
          >
            Cancel
          </Button>
        </p>
      )}
      {waiting && (
        <p className="row small muted" role="status">
          <Spinner />
          The message goes when its files are uploaded.
        </p>
      )}
      <div className="row small muted composer-state">
        <Suspense>{conversation && <NextTurn key={conversation} conversation={conversation} />}</Suspense>
      </div>
      <div className="composer-box">
        <Attached
          draft={key}
          onRemoved={() => {
            setError(undefined);
            focusComposer();
          }}
        />
        <textarea
          ref={field}
          id={COMPOSER_ID}
          rows={2}
          dir="auto"
          aria-label="Message"
          placeholder="Send a message, or type / for skills"
          value={draft}
          onChange={(event) => setComposed(event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => pasteFiles(key, event)}
          {...aria}
        />
        <div className="row">
          <AttachButton draft={key} compact />
          <Button variant="ghost" compact onClick={() => setPicking("")}>
            <kbd>/</kbd>Skills
          </Button>
          <AgentChoice />
          <span className="grow row small muted composer-likely">
            {likely && (
              <>
                <Sparkles />
                <span className="truncate">Likely: {likely.name}</span>
              </>
            )}
          </span>
          {running && (
            <IconButton
              icon={Square}
              label="Stop"
              data-filled
              variant="plain"
              onClick={() => api.cancelRun(running).catch((failure: unknown) => setError(errorText(failure)))}
            />
          )}
          <IconButton
            icon={ArrowUp}
            label="Send"
            variant="primary"
            disabled={draft.trim() === "" && !hasFiles}
            aria-disabled={waiting}
            onClick={() => submit(draft)}
          />
        </div>
      </div>
      {starter && (
        <p className="small muted composer-note">
          The tiny starter model answers, without tools.{" "}
          <Link href="/settings/model">Choose a real model</Link>
        </p>
      )}
      {picking !== undefined && (
        <Dialog title="Pick a skill" onClose={() => setPicking(undefined)}>
          <SkillPicker
            initial={picking}
            onPick={(skill) => {
              setPicking(undefined);
              addressToSkill(skill);
            }}
          />
        </Dialog>
      )}
    </div>
  );
}

function AgentChoice(): ReactNode {
  const agents = useLive((state) => state.agents);
  const chosen = useLive((state) => state.agent);
  if (agents.length < 2 && agents[0]?.name === chosen) return null;
  return (
    <select
      className="input composer-agent"
      aria-label="Agent"
      title="Choosing another agent starts a new conversation"
      value={chosen}
      onChange={(event) => chooseAgent(event.target.value)}
    >
      {/* A conversation can outlive its agent. */}
      {[...new Set([...agents.map(({ name }) => name), chosen])].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
