import "./pipelines.css";
import { Workflow } from "lucide-react";
import { type ReactNode, useMemo, useReducer } from "react";
import { Link, useRoute } from "wouter";
import { BrokenDependents } from "../history/BrokenDependents";
import { useLive } from "../state/store";
import { Empty } from "../ui/basics";
import { EditorView } from "./EditorView";
import { Gallery } from "./Gallery";
import { FollowRenames } from "./renames";
import { editorFor } from "./session";

export default function PipelineMode(): ReactNode {
  const [, route] = useRoute("/pipelines/:id");
  // The gallery reads the stored drafts as it is drawn.
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  return (
    <>
      {route ? <OpenPipeline key={route.id} id={route.id} /> : <Gallery />}
      <FollowRenames onFollowed={redraw} />
    </>
  );
}

function OpenPipeline({ id }: { id: string }): ReactNode {
  const exists = useLive((state) => state.pipelines.has(id));
  // biome-ignore lint/correctness/useExhaustiveDependencies: the file may appear later
  const editor = useMemo(() => editorFor(id), [id, exists]);
  if (editor) return <EditorView editor={editor} />;
  return (
    <Empty icon={Workflow} title={`There is no pipeline called ${id}`}>
      <p>
        <Link href="/pipelines">See all pipelines</Link>, or look for it in the{" "}
        <Link href="/changes">recent changes</Link>.
      </p>
      <BrokenDependents subject={{ kind: "pipeline", id }} />
    </Empty>
  );
}
