// The search over all maps.
import { choicesIn, Chooser } from "./chooser.js";
import { byId, mapId } from "./page.js";
import { get } from "./server.js";

export function offerSearch(store, commands) {
  const dialog = byId("search");
  const choiceFor = (hit) => ({
    title: hit.title,
    detail: [hit.map_title, hit.snippet !== hit.title && hit.snippet].filter(Boolean).join(" · "),
    async choose() {
      dialog.close();
      if (store.unsaved.length || !store.graph.nodes.has(store.keyOf(hit.id))) await store.sync();
      if (hit.map_id === mapId) commands.goTo(hit.id);
      else location.assign(hit.address);
    },
  });
  const chooser = new Chooser(dialog.querySelector("input"), byId("hits"), async (q) => choicesIn(await get("search", { q }), choiceFor));
  dialog.addEventListener("close", () => dialog.open || chooser.clear());
}
