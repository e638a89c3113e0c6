import "./pipelines.css";
import { Workflow } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Link, useRoute } from "wouter";
import { useLive } from "../state/store";
import { Empty } from "../ui/basics";
import { EditorView } from "./EditorView";
import { Gallery } from "./Gallery";
import { editorFor } from "./session";

export default function PipelineMode(): ReactNode {
  const [, route] = useRoute("/pipelines/:id");
  return route ? <Opened key={route.id} id={route.id} /> : <Gallery />;
}

function Opened({ id }: { id: string }): ReactNode {
  const exists = useLive((state) => state.pipelines.has(id));
  // biome-ignore lint/correctness/useExhaustiveDependencies: the file may appear later
  const editor = useMemo(() => editorFor(id), [id, exists]);
  if (editor) return <EditorView editor={editor} />;
  return (
    <Empty icon={Workflow} title={`There is no pipeline called ${id}`}>
      <Link href="/pipelines">See all pipelines</Link>
    </Empty>
  );
}
