// Installs the skills that a person chooses from a source, after showing what they hold and what they replace.

import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api } from "../api/client";
import type { InstallItem, InstallPreview } from "../api/types.gen";
import { mayHoldKey, useDraft, writeDraft } from "../state/drafts";
import { Button } from "../ui/Button";
import { Failure, Notice, Spinner } from "../ui/basics";
import { Diagnostics, Sentence } from "../ui/Diagnostics";
import { count } from "../ui/format";
import { submitting, useTask } from "../ui/requests";
import { SearchField } from "../ui/SearchField";
import { toast } from "../ui/toasts";
import { isChoosable, Offered } from "./Offered";

/** A list of more skills than this gets a search field. */
const SEARCH_FROM = 8;
const SOURCE_KEY = "install-source";

export function Install(): ReactNode {
  const [typed = ""] = useDraft<string>(SOURCE_KEY);
  const [offer, setOffer] = useState<{ source: string; preview: InstallPreview }>();
  const task = useTask();
  const source = typed.trim();
  const preview = offer?.source === source ? offer.preview : undefined;
  const fetchOffer = (skills?: string[]): Promise<void> =>
    task.run(async () => setOffer({ source, preview: await api.previewInstall({ source, skills }) }));

  return (
    <>
      <form className="row" onSubmit={submitting(fetchOffer)}>
        <input
          className="input"
          required
          aria-label="Where to install from"
          placeholder="A git URL, owner/repo, or a folder on the server"
          value={typed}
          onChange={({ target: { value } }) =>
            writeDraft(SOURCE_KEY, value || undefined, { secret: mayHoldKey(value) })
          }
        />
        <Button type="submit">
          {task.busy && <Spinner />}
          Preview
        </Button>
      </form>
      <Failure error={task.error} />
      {preview && (
        <Choice key={source} source={source} preview={preview}>
          {preview.passed_over.length > 0 && (
            <div className="row">
              <p className="grow small muted">
                Other files load as skills too: {preview.passed_over.join(", ")}.
              </p>
              <Button
                compact
                onClick={() =>
                  fetchOffer(
                    [...preview.skills, ...preview.failures].map(({ id }) => id).concat(preview.passed_over),
                  )
                }
              >
                List them too
              </Button>
            </div>
          )}
        </Choice>
      )}
    </>
  );
}

type ChoiceProps = { source: string; preview: InstallPreview; children: ReactNode };

function Choice({ source, preview, children }: ChoiceProps): ReactNode {
  // By fingerprint, so that consent to one replacement does not hold for another that a new preview shows.
  const [decided = {}, setDecided] = useDraft<Record<string, boolean>>("install-choices");
  const [search, setSearch] = useState("");
  const task = useTask();
  const isChosen = (skill: InstallItem): boolean => decided[skill.fingerprint] ?? skill.objection === null;
  const chosen = preview.skills.filter((skill) => isChosen(skill) && isChoosable(skill));
  const replaced = chosen.filter(({ objection }) => objection !== null).length;
  const shown = preview.skills.filter(({ name, description }) =>
    `${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const decide = (skills: InstallItem[], wanted: boolean): void =>
    setDecided({ ...decided, ...Object.fromEntries(skills.map(({ fingerprint }) => [fingerprint, wanted])) });

  async function install(): Promise<void> {
    await api.install({
      source,
      skills: chosen.map(({ id }) => id),
      fingerprints: chosen.map(({ fingerprint }) => fingerprint),
      force: replaced > 0,
    });
    toast(`Installed ${count(chosen.length, "skill")}.`);
    writeDraft(SOURCE_KEY, undefined);
    setDecided(undefined);
    navigate("/");
  }

  return (
    <>
      {preview.skills.length > 1 && (
        <div className="row">
          <div className="grow">
            {preview.skills.length > SEARCH_FROM && (
              <SearchField label="Search these skills" value={search} onChange={setSearch} />
            )}
          </div>
          <Button
            compact
            title="A skill that would replace another stays as it is. Tick it yourself."
            onClick={() =>
              decide(
                shown.filter(({ objection }) => objection === null),
                true,
              )
            }
          >
            Choose all
          </Button>
          <Button compact onClick={() => decide(shown, false)}>
            Choose none
          </Button>
        </div>
      )}
      {shown.map((skill) => (
        <Offered
          key={skill.fingerprint}
          source={source}
          skill={skill}
          chosen={isChosen(skill)}
          onChoose={(wanted) => decide([skill], wanted)}
        />
      ))}
      {preview.failures.map(({ id, reason }) => (
        <Notice key={id} tone="danger">
          <strong>{id}</strong> cannot be installed. <Sentence text={reason} />
        </Notice>
      ))}
      {preview.diagnostics.map((found) => (
        <div key={`${found.path} ${found.line} ${found.message}`} className="stack">
          <p className="small muted verbatim">{found.path} does not load, and is left out.</p>
          <Diagnostics diagnostics={[found]} />
        </div>
      ))}
      {children}
      <div className="stack install-actions">
        <Failure error={task.error} />
        <div className="actions">
          <Button
            variant={replaced > 0 ? "danger" : "primary"}
            disabled={chosen.length === 0}
            onClick={() => task.run(install)}
          >
            {task.busy && <Spinner />}
            Install {count(chosen.length, "skill")}
            {replaced > 0 && `, replacing ${replaced}`}
          </Button>
        </div>
      </div>
    </>
  );
}
