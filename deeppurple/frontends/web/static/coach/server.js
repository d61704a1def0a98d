// The coach's routes.

import { ask, request } from "../api.js";
import { download, notice } from "../dom.js";

const MAX_MEGABYTES = 16;

const route = (name, query) => `coach/${name}?${new URLSearchParams(query)}`;

export const get = (name, query = {}, signal) => ask(route(name, query), undefined, signal);
export const post = (name, content = {}) => ask(`coach/${name}`, content);

export async function upload(name, file, query, signal) {
  if (file.size > MAX_MEGABYTES << 20) throw new Error(`${file.name} is larger than ${MAX_MEGABYTES} MB; split it, or pack it with gzip`);
  const content = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read; is it a folder?`);
  });
  return ask(route(name, query), new Blob([content]), signal);
}

/** Download a route's reply. A plain link would save an error as if it were the file. */
export async function save(name, query, fileName) {
  const content = await (await request(route(name, query))).blob();
  download(fileName, content, content.type);
}

/** Wrap `action` so that its failure is shown on the page. A cancelled request is not a failure. */
export const reporting = (action) => async (...given) => {
  try {
    return await action(...given);
  } catch (error) {
    if (error.name !== "AbortError") notice(error.message);
  }
};

/** Wrap `action` so that each call cancels the one before, through the signal that it is given. */
export function latest(action) {
  let controller = null;
  return reporting((...given) => {
    controller?.abort();
    controller = new AbortController();
    return action(controller.signal, ...given);
  });
}
