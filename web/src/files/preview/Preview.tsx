import "./preview.css";
import { Download } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { fileUrl } from "../../api/client";
import type { FileInfo } from "../../api/types.gen";
import { Failure, Spinner } from "../../ui/basics";
import { Dialog } from "../../ui/Dialog";
import { fileSize, showInvisible } from "../../ui/format";
import { onDemand } from "../../ui/onDemand";
import { FindFileContext, Picture } from "../FileLink";
import { formatOf } from "../formats";
import type { FindFile } from "../names";
import { closePreview } from "../previewing";
import { Contents } from "./Contents";
import { Html } from "./Html";

const Pdf = onDemand(() => import("./Pdf"));

export default function Preview({ file, findFile }: { file: FileInfo; findFile: FindFile }): ReactNode {
  return (
    <Dialog title={showInvisible(file.name)} wide onClose={closePreview}>
      <div className="row">
        <p className="grow truncate muted">
          {file.path !== undefined && file.path !== file.name && `${showInvisible(file.path)} · `}
          {fileSize(file.size)}
        </p>
        <a className="button" href={fileUrl(file)} download={file.name}>
          <Download />
          Download
        </a>
      </div>
      <div className="preview stack">
        <FindFileContext value={findFile}>
          <Suspense fallback={<Spinner />}>
            <Body key={file.id} file={file} />
          </Suspense>
        </FindFileContext>
      </div>
    </Dialog>
  );
}

function Body({ file }: { file: FileInfo }): ReactNode {
  switch (formatOf(file)) {
    case "image":
      return (
        <Picture
          file={file}
          alt={file.name}
          fallback={<Failure error="The browser cannot draw this image." />}
        />
      );
    case "pdf":
      return <Pdf file={file} />;
    case "html":
      return <Html file={file} />;
    default:
      return <Contents file={file} />;
  }
}
