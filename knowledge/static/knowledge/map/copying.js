// "Copy as AI context". Browsers give no clipboard to a page that is served over plain HTTP from another host.
import { tell } from "./notices.js";
import { byId, say, texts } from "./page.js";
import { post } from "./server.js";

export async function copyContext(store, keys) {
  if (store.unsaved.length) await store.sync();
  const ids = keys.filter(store.isStored).map(store.idOf);
  if (keys.length && !ids.length) return tell(texts.unsaved);
  const { markdown, count, refusal } = await post("context", { nodes: ids.join(" ") });
  if (!markdown) return tell(refusal?.message ?? texts.failed);
  try {
    await navigator.clipboard.writeText(markdown);
    tell(say("copied", count));
  } catch {
    const field = byId("copy").querySelector("textarea");
    field.value = markdown;
    byId("copy").showModal();
    field.focus();
    field.select();
  }
}
