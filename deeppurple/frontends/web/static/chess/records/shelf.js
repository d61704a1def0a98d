// The file that a tab has open, kept in IndexedDB so that it outlasts a reload. It is too large for
// session storage, which holds only its key. Nothing tells us when a tab closes, so the oldest go.

import { recall, remember } from "../../dom.js";

const MOST_FILES = 5;

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function shelf() {
  const opening = indexedDB.open("deeppurple", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("files", { autoIncrement: true });
  return (await settled(opening)).transaction("files", "readwrite").objectStore("files");
}

/** Keep `file` in place of this tab's last one. With null, keep none. */
export async function shelve(file) {
  const old = recall("sessionStorage", "file");
  remember("sessionStorage", "file", null);
  const files = await shelf();
  if (old) files.delete(old);
  if (!file) return;
  remember("sessionStorage", "file", await settled(files.add(file)));
  for (const key of (await settled(files.getAllKeys())).slice(0, -MOST_FILES)) files.delete(key);
}

export async function unshelve() {
  const key = recall("sessionStorage", "file");
  return (key && (await settled((await shelf()).get(key)))) ?? null;
}
