import { readFile, writeFile } from "node:fs/promises";
import type { ClientRequest, IncomingMessage } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { brotliCompress } from "node:zlib";
import react from "@vitejs/plugin-react";
import pdfjs from "pdfjs-dist/package.json" with { type: "json" };
import { defineConfig, type Plugin, type ProxyOptions } from "vite";

// `npm run dev` serves the page and passes the rest on to a running server.
const target = process.env.SKILLWIRE_URL ?? "http://127.0.0.1:7455";
const server: ProxyOptions = { target, changeOrigin: true, ws: true };

// The server refuses a foreign Origin. Only the dev page's own is translated.
server.configure = (proxy) => {
  const translate = (outgoing: ClientRequest, { headers }: IncomingMessage): void => {
    if (headers.origin === `http://${headers.host}`) outgoing.setHeader("origin", target);
  };
  proxy.on("proxyReq", translate);
  proxy.on("proxyReqWs", translate);
};

// Brotli at its best is too slow for a request, so it is done here. The server sends NAME.br in place of NAME.
const precompress: Plugin = {
  name: "precompress",
  async writeBundle({ dir = "dist" }, bundle) {
    const files = Object.keys(bundle)
      .filter((name) => /\.(js|css)$/.test(name))
      .map((name) => join(dir, name));
    await Promise.all(
      files.map(async (file) =>
        writeFile(`${file}.br`, await promisify(brotliCompress)(await readFile(file))),
      ),
    );
  },
};

// PDF.js asks for its decoders by name. Assets are cached for good, so their folder tells the version.
function assetFileNames({ names }: { names: string[] }): string {
  const isDecoder = names.some((name) => name.endsWith("_nowasm_fallback.js"));
  return isDecoder ? `assets/pdfjs-${pdfjs.version}/[name][extname]` : "assets/[name]-[hash][extname]";
}

export default defineConfig({
  plugins: [react(), precompress],
  // React Flow brings a stand-in for what React has had built in since version 19.
  resolve: { alias: { "react-compiler-runtime": "react/compiler-runtime" } },
  build: {
    // The content security policy allows no font from a data: address.
    assetsInlineLimit: 0,
    rolldownOptions: { output: { assetFileNames } },
    // A browser test holds the first load to its budget, which counts compressed bytes.
    chunkSizeWarningLimit: 700,
    cssTarget: ["chrome123", "firefox128", "safari17.5"],
  },
  server: { proxy: { "/api": server, "/login": server, "/ws": server } },
});
