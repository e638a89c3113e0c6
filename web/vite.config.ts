import type { ClientRequest, IncomingMessage } from "node:http";
import react from "@vitejs/plugin-react";
import { defineConfig, type ProxyOptions } from "vite";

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

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy allows no font from a data: address.
    assetsInlineLimit: 0,
    // A browser test holds the first load to its budget, which counts compressed bytes.
    chunkSizeWarningLimit: 700,
    cssTarget: ["chrome123", "firefox128", "safari17.5"],
  },
  server: { proxy: { "/api": server, "/login": server, "/ws": server } },
});
