import { Play, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { fileUrl } from "../../api/client";
import type { FileInfo } from "../../api/types.gen";
import { Button } from "../../ui/Button";
import { Contents } from "./Contents";
import { Tabs } from "./Tabs";

/**
 * The frame has no origin, and the policy that it is served with lets it load nothing. The page's own policy keeps it
 * from going to another site. Not every browser can be kept from opening connections, as for WebRTC, which is why
 * scripts wait for a click.
 */
export function Html({ file }: { file: FileInfo }): ReactNode {
  const [tab, setTab] = useState(0);
  const [scripts, setScripts] = useState(false);
  return (
    <>
      <Tabs names={["Page", "Source"]} chosen={tab} onChoose={setTab} />
      {tab === 0 ? (
        <>
          <div className="row">
            <p className="grow small muted">
              {scripts ? "Its scripts are running." : "Its scripts are off."} They cannot use Skillwire or
              load anything, but in some browsers a hostile one could still send out what is in this file, or
              what you type into it.
            </p>
            <Button compact icon={scripts ? Square : Play} onClick={() => setScripts(!scripts)}>
              {scripts ? "Stop its scripts" : "Run its scripts"}
            </Button>
          </div>
          <iframe
            key={String(scripts)}
            title={file.name}
            sandbox={scripts ? "allow-scripts" : ""}
            referrerPolicy="no-referrer"
            src={`${fileUrl(file)}/frame?scripts=${scripts}`}
          />
        </>
      ) : (
        <Contents file={file} />
      )}
    </>
  );
}
