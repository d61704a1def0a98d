// Building the page. Strings only ever become text nodes, never markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function fill(element, attributes = {}, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** Leaves equal text alone, so that a screen reader does not say it again. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves the same children alone, so that none of them loses the focus. */
export function setChildren(element, children) {
  const isSame = children.length === element.children.length && children.every((child, index) => child === element.children[index]);
  if (!isSame) element.replaceChildren(...children);
}

export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun, plural = `${noun}s`) => `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;

/** Show a problem until it is dismissed or retried; with no `text`, take it away. */
export function notice(text, retry) {
  byId("notice").hidden = !text;
  setText(byId("notice-text"), text ? capitalised(text) : "");
  byId("notice-action").textContent = retry ? "Try again" : "Dismiss";
  byId("notice-action").onclick = () => {
    notice();
    retry?.();
  };
}

/** Make the buttons in `grid` one tab stop, within which the arrow keys move. */
export function rove(grid, columns) {
  grid.addEventListener("keydown", (event) => {
    const cells = [...grid.children];
    const [at, width] = [cells.indexOf(event.target), columns()];
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -width, ArrowDown: width }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    const column = (at % width) + step;
    if (Math.abs(step) === width || (column >= 0 && column < width)) cells[at + step]?.focus();
  });
  grid.addEventListener("focusin", (event) => {
    for (const cell of grid.children) cell.tabIndex = cell === event.target ? 0 : -1;
  });
}

/** A mouse leaves the focus off the board, so that the arrow keys still step through the game. */
export function keepFocusOff(board) {
  board.addEventListener("mousedown", (event) => {
    event.preventDefault();
    document.activeElement?.blur();
  });
}

/** A button that changes the layout calls this, so that a double click cannot hit what takes its place. */
export function ignoreSecondClick() {
  const ignore = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true, once: true });
}

/** Whether a key press belongs to a field, a dialog or the browser, and not to the page's shortcuts. */
export function isTaken(event) {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  return event.defaultPrevented || isModified || Boolean(event.target.closest("input:not([type=checkbox]), select, dialog"));
}

/** Save `text` as a file. */
export function download(name, text, type = "application/x-chess-pgn") {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Ask a question; resolve to the label that was chosen, or to "" for Cancel. */
export function chosen(question, ...labels) {
  const button = (label, value, style) => html("button", { class: style, onclick: () => dialog.close(value) }, label);
  const answers = labels.map((label, index) => button(label, label, index ? "" : "primary"));
  const row = html("div", { class: "row" }, ...answers, button("Cancel", "", ""));
  const dialog = html("dialog", { class: "question", "aria-label": question }, html("p", {}, question), row);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

export const confirmed = async (question, yes) => Boolean(await chosen(question, yes));

/** What the browser remembers under `key`; null if nothing, or if its storage is switched off. */
export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

export function remember(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // The page works on, but this will not outlast a reload.
  }
}
