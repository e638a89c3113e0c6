// Opens a PDF with as little of PDF.js as draws pages: no viewer, no scripting and no WebAssembly, which the page's
// policy does not allow. Its legacy build is the one for browsers that are not the very newest.

import {
  GlobalWorkerOptions,
  getDocument,
  type PDFDocumentLoadingTask,
  VerbosityLevel,
} from "pdfjs-dist/legacy/build/pdf.mjs";
import worker from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import dingbats from "pdfjs-dist/standard_fonts/FoxitDingbats.pfb?url";
import symbol from "pdfjs-dist/standard_fonts/FoxitSymbol.pfb?url";

GlobalWorkerOptions.workerSrc = worker;

/** The decoders for scanned pages. PDF.js is told their folder, so the build keeps their names. */
const [DECODER = ""] = Object.values(
  import.meta.glob<string>("/node_modules/pdfjs-dist/wasm/*_nowasm_fallback.js", {
    query: "?url",
    import: "default",
    eager: true,
  }),
);
/** The system's own fonts stand in for the other standard ones. */
const FONTS = new Map([
  ["FoxitDingbats.pfb", dingbats],
  ["FoxitSymbol.pfb", symbol],
]);

/** `onFontMissing` is called if the file relies on font data that it does not hold, as some East Asian ones do. */
export function openPdf(url: string, onFontMissing: () => void): PDFDocumentLoadingTask {
  class FontData {
    async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
      const font = FONTS.get(filename);
      if (font !== undefined) return new Uint8Array(await (await fetch(font)).arrayBuffer());
      onFontMissing();
      throw new Error(`${filename} is not part of the page.`);
    }
  }
  return getDocument({
    url,
    BinaryDataFactory: FontData,
    useWasm: false,
    wasmUrl: new URL(".", new URL(DECODER, location.href)).href,
    verbosity: VerbosityLevel.ERRORS,
  });
}
