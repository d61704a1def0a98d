// The panel's views, of which one shows at a time. A view hears "shown" or "hidden" as it changes.

import { byId } from "../dom.js";

const TABS = ["moves", "review", "games", "people", "planes"];

export function mountTabs() {
  for (const tab of TABS) byId(`show-${tab}`).onclick = () => showTab(tab);
  // Planes is among the advanced settings, where it works as a switch.
  byId("show-planes").onclick = () => showTab(byId("planes-view").hidden ? "planes" : "moves");
}

export function showTab(chosen) {
  const hadFocus = document.activeElement?.closest(".view");
  document.querySelector(".panel").dataset.tab = chosen;
  for (const tab of TABS) {
    byId(`show-${tab}`).ariaPressed = tab === chosen;
    byId(`${tab}-view`).hidden = tab !== chosen;
    byId(`${tab}-view`).dispatchEvent(new Event(tab === chosen ? "shown" : "hidden"));
  }
  if (hadFocus?.hidden) byId(`show-${chosen}`).focus({ preventScroll: true });
}
