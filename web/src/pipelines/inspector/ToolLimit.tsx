import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import type { Stage } from "../../api/types.gen";
import { useLive } from "../../state/store";
import { Button } from "../../ui/Button";
import { Badge } from "../../ui/basics";
import { useEditor, useEditorState } from "../context";
import { NameField, Section } from "./fields";

/** The tools that a stage really gets, and its limit on them. */
export function ToolLimit({ stage: { id, tools: limit } }: { stage: Stage }): ReactNode {
  const editor = useEditor();
  const grant = useEditorState((state) => state.grants.get(id));
  const list = useRef<HTMLUListElement>(null);
  // An error anywhere in the pipeline takes the grant away. Its room stays, or the fields below would jump with each check.
  useLayoutEffect(() => {
    if (!grant || !list.current) return;
    list.current.style.minHeight = "";
    list.current.style.minHeight = `${list.current.getBoundingClientRect().height}px`;
  }, [grant]);
  const known = useLive((state) => state.tools);
  const effects = new Set(known.filter((tool) => tool.effects).map(({ name }) => name));
  const setLimit = (tools: string[] | undefined): void => editor.update(id, { tools });
  function toggleLimit(on: boolean): void {
    const earlier = editor.switchChoice(id, `limit ${!on}`, { tools: limit }, `limit ${on}`);
    setLimit(on ? (earlier?.tools ?? grant?.tools ?? []) : undefined);
  }
  const names = [...new Set(known.flatMap(({ name, group }) => [group, name]))].filter(
    (name) => !limit?.includes(name),
  );
  return (
    <Section title="Tools">
      <ul ref={list} className="wrap" aria-label="Effective tools">
        {grant?.tools.map((tool) => (
          <li key={tool}>
            <Badge
              tone={effects.has(tool) ? "warn" : "tool"}
              title={effects.has(tool) ? "Has effects" : "Only reads"}
            >
              {tool}
            </Badge>
          </li>
        ))}
        {grant?.tools.length === 0 && <li className="muted">None. A call to any tool is refused.</li>}
        {!grant && <li className="muted">Shown once the pipeline has no errors.</li>}
      </ul>

      <label className="row">
        <input
          type="checkbox"
          checked={limit !== undefined}
          onChange={({ target }) => toggleLimit(target.checked)}
        />
        Limit the tools of this stage
      </label>
      {limit && (
        <>
          <div className="wrap">
            {[...new Set(limit)].map((tool) => (
              <Button
                key={tool}
                compact
                aria-label={`Remove ${tool}`}
                onClick={() => setLimit(limit.filter((other) => other !== tool))}
              >
                {tool} <X />
              </Button>
            ))}
          </div>
          <NameField
            label="Allow a tool or group"
            hint="The stage gets what both this list and its skills allow."
            value=""
            suggestions={names}
            problem={(name) => (limit.includes(name) ? "It is on the list already." : null)}
            onChange={(name) => setLimit([...limit, name])}
          />
        </>
      )}
    </Section>
  );
}
