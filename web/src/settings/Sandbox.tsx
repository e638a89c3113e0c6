import { Package } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { api } from "../api/client";
import ProcessList from "../sandbox/ProcessList";
import { useProcesses } from "../sandbox/processes";
import { useResource } from "../state/cache";
import { Failure, Spinner } from "../ui/basics";
import { Fold } from "../ui/Fold";
import { ago, count, fileSize, showInvisible } from "../ui/format";
import { KindIcon } from "../ui/kinds";
import { Section } from "../ui/Panel";
import { Item, Remove } from "./ListItem";

export function Sandbox(): ReactNode {
  return (
    <>
      <Commands />
      <Environments />
    </>
  );
}

function Commands(): ReactNode {
  const { all, error } = useProcesses();
  const note = useRef<HTMLParagraphElement>(null);
  return (
    <Section title="Running commands">
      <p ref={note} tabIndex={-1} className="muted">
        {all.length === 0 && !error
          ? "No command is running."
          : "These are of all conversations. Stop also ends what a command has started."}
      </p>
      <Failure error={error} />
      {all.length > 0 && (
        <ProcessList label="Running commands" processes={all} onStop={() => note.current?.focus()} />
      )}
    </Section>
  );
}

function Environments(): ReactNode {
  const { value, error, reload } = useResource("environments");
  return (
    <Section title="Environments">
      <p className="muted">
        Each skill keeps the packages that its code installs in a folder of its own.
        {value?.environments.length === 0 && " There is none yet."}
      </p>
      <Failure error={error} />
      {!value && !error && <Spinner />}
      <ul className="items" aria-label="Environments">
        {value?.environments.map(({ id, skill, skill_path, bytes, packages, used_at }) => (
          <Item
            key={id}
            icon={<KindIcon kind="skill" icon={Package} />}
            title={skill ?? "Steps with no skill"}
            detail={
              <>
                <p>{`${fileSize(bytes)} · used ${ago(used_at)}`}</p>
                <p>{skill_path}</p>
                {packages.length > 0 ? (
                  <Fold summary={count(packages.length, "package")}>
                    {showInvisible(packages.join(", "))}
                  </Fold>
                ) : (
                  <p>No packages</p>
                )}
              </>
            }
          >
            <Remove
              name={`the environment of ${skill ?? "steps with no skill"}`}
              action="Delete"
              onConfirm={() => api.deleteEnvironment(id).finally(reload)}
            >
              This frees {fileSize(bytes)}, and cannot be undone. The next command starts with an empty one,
              and has to install its packages again.
            </Remove>
          </Item>
        ))}
      </ul>
    </Section>
  );
}
