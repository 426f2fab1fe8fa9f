import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  base: "/-/console/",
  plugins: [react()],
  // The policy allows no data: URLs, and the colours need light-dark().
  build: {
    assetsInlineLimit: 0,
    license: { fileName: "licenses.txt" },
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
  },
  server: { proxy: { "/api": "http://127.0.0.1:8080" } },
});
