// Sending a file to the server, and naming the true cause when that fails.

import { LostServer, request, say } from "./common.js";

const RETRY_PAUSE = 1000; // milliseconds

/** Post a form. If the server is down, say so and post it again once the server is back. */
export async function upload(path, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  for (;;) {
    try {
      return await request(path, { method: "POST", body, signal });
    } catch (error) {
      // A browser reports a file that it cannot read exactly as it does a server that is down.
      if (!(error instanceof LostServer)) throw error;
      for (const value of body.values()) if (value instanceof File) await checkReadable(value);
      if (await serverAnswers(signal)) throw new Error("The upload broke off. Try again.");
      say(`${error.message} The page goes on when it is back.`, "error");
      do await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE));
      while (!(await serverAnswers(signal)));
      say("The server is back…", "busy");
    }
  }
}

/** A copy in memory, which outlives a renaming or a change on disk. */
export async function inMemory(file) {
  return new File([await file.arrayBuffer().catch(() => unreadable(file))], file.name);
}

export async function checkReadable(file) {
  const reader = file.stream().getReader();
  await reader.read().catch(() => unreadable(file));
  await reader.cancel();
}

function unreadable({ name }) {
  throw new Error(`Cannot read ${name}: it was moved, changed or locked. Choose it again.`);
}

/** Any answer will do, even a refusal. */
async function serverAnswers(signal) {
  const response = await fetch("/page/settings", { signal }).catch(() => null);
  signal.throwIfAborted();
  return Boolean(response);
}
