import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Runs `work` with a page of the Chromium on PATH, or the one that CHROMIUM names. */
export async function withPage(options, work) {
  const executablePath = process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic", "--disable-gpu"] });
  try {
    return await work(await browser.newPage(options));
  } finally {
    await browser.close();
  }
}
