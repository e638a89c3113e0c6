import { ChevronLeft, ChevronRight } from "lucide-react";
import type { PDFDocumentProxy, RenderTask } from "pdfjs-dist";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { fileUrl } from "../../api/client";
import type { FileInfo } from "../../api/types.gen";
import { IconButton } from "../../ui/Button";
import { Failure, Notice, Spinner } from "../../ui/basics";
import { errorText } from "../../ui/errors";
import { openPdf } from "./pdfjs";

/** A page that is very tall for its width is drawn coarser, to stay within what a canvas can hold. */
const MAX_HEIGHT_PX = 8192;

function failureText(error: unknown): string {
  const locked = error instanceof Error && error.name === "PasswordException";
  return locked
    ? "This PDF needs a password. Download it to open it."
    : `This PDF cannot be shown. ${errorText(error)}`;
}

export default function Pdf({ file }: { file: FileInfo }): ReactNode {
  const [pdf, setPdf] = useState<PDFDocumentProxy>();
  const [number, setNumber] = useState(1);
  const [error, setError] = useState<string>();
  const [fontMissing, setFontMissing] = useState(false);
  const url = fileUrl(file);
  useEffect(() => {
    const loading = openPdf(url, () => setFontMissing(true));
    loading.promise.then(setPdf, (failure: unknown) => loading.destroyed || setError(failureText(failure)));
    return () => void loading.destroy();
  }, [url]);
  if (!pdf) return error ? <Failure error={error} /> : <Spinner />;
  const turn = (label: string, to: number): ReactNode => {
    const exists = to >= 1 && to <= pdf.numPages;
    const icon = to < number ? ChevronLeft : ChevronRight;
    return (
      <IconButton
        icon={icon}
        label={label}
        data-repeatable
        aria-disabled={!exists}
        onClick={() => exists && setNumber(to)}
      />
    );
  };
  return (
    <>
      {pdf.numPages > 1 && (
        <div className="row pdf-pages">
          {turn("Previous page", number - 1)}
          <span role="status">
            Page {number} of {pdf.numPages}
          </span>
          {turn("Next page", number + 1)}
        </div>
      )}
      {fontMissing && (
        <Notice tone="warn">
          Some text may be missing, as its font is not in the file. Download it to see all.
        </Notice>
      )}
      <Page key={number} pdf={pdf} number={number} />
    </>
  );
}

function Page({ pdf, number }: { pdf: PDFDocumentProxy; number: number }): ReactNode {
  const ref = useRef<HTMLCanvasElement>(null);
  const [text, setText] = useState<string>();
  const [error, setError] = useState<string>();
  useEffect(() => {
    let wanted = true;
    let drawing: RenderTask | undefined;
    async function draw(canvas: HTMLCanvasElement): Promise<void> {
      const page = await pdf.getPage(number);
      if (!wanted) return;
      const { width, height } = page.getViewport({ scale: 1 });
      const scale = Math.min((canvas.clientWidth * devicePixelRatio) / width, MAX_HEIGHT_PX / height);
      const viewport = page.getViewport({ scale });
      canvas.width = viewport.width;
      canvas.height = viewport.height;
      drawing = page.render({ canvas, viewport });
      await drawing.promise;
      const { items } = await page.getTextContent();
      setText(items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join(""));
      page.cleanup();
    }
    if (ref.current) draw(ref.current).catch((failure: unknown) => wanted && setError(failureText(failure)));
    return () => {
      wanted = false;
      drawing?.cancel();
    };
  }, [pdf, number]);
  return (
    <>
      <Failure error={error} />
      {/* A screen reader gets what stands inside a canvas. */}
      <canvas ref={ref} aria-busy={text === undefined && !error}>
        {text}
      </canvas>
    </>
  );
}
