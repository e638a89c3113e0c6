import { CircleAlert, RotateCw, X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../ui/Button";
import { Spinner, WithCode } from "../ui/basics";
import { fileSize, showInvisible } from "../ui/format";
import { Meter } from "../ui/Meter";
import { cancelUpload, setAttached, startUpload, type Upload, useAttached, useUploads } from "./attached";
import { FileButton } from "./FileButton";

type Props = { draft: string; onRemoved: () => void };

/** The files of a message that is being written. */
export default function Tray({ draft, onRemoved }: Props): ReactNode {
  const files = useAttached(draft);
  const uploads = useUploads().filter(({ key }) => key === draft);
  return (
    <ul className="file-chips tray" aria-label="Files to send">
      {files.map((file) => (
        <li key={file.id} className="file-chip">
          <FileButton file={file} />
          <IconButton
            icon={X}
            compact
            label={`Remove ${file.name}`}
            onClick={() => {
              setAttached(
                draft,
                files.filter((other) => other !== file),
              );
              onRemoved();
            }}
          />
        </li>
      ))}
      {uploads.map((upload) => (
        <Uploading key={upload.id} upload={upload} onRemoved={onRemoved} />
      ))}
    </ul>
  );
}

/** The tray scrolls when it is full, and a failure must not lie out of sight. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

function Uploading({ upload, onRemoved }: { upload: Upload; onRemoved: () => void }): ReactNode {
  const { file, sent, failure } = upload;
  const part = sent / (file.size || 1);
  return (
    <li className="file-chip" data-tone={failure && "danger"}>
      <div className="file-button">
        <span className="file-icon">{failure ? <CircleAlert /> : <Spinner />}</span>
        <div className="grow">
          <p className="truncate file-name">{showInvisible(file.name)}</p>
          {failure ? (
            <p ref={reveal} role="alert" className="verbatim small">
              <WithCode text={failure.text} />
            </p>
          ) : (
            <div
              className="row file-detail"
              role="progressbar"
              aria-label={`Uploading ${file.name}`}
              aria-valuenow={Math.round(100 * part)}
            >
              <Meter to={part} />
              {fileSize(file.size)}
            </div>
          )}
        </div>
      </div>
      {failure?.retriable && (
        <IconButton
          icon={RotateCw}
          compact
          label={`Upload ${file.name} again`}
          onClick={() => startUpload(upload)}
        />
      )}
      <IconButton
        icon={X}
        compact
        label={`${failure ? "Remove" : "Cancel"} ${file.name}`}
        onClick={() => {
          cancelUpload(upload);
          onRemoved();
        }}
      />
    </li>
  );
}
