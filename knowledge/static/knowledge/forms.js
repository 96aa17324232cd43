// No form is sent twice, and what is typed into a long text outlasts a closed tab or an expired sign-in.
(() => {
  const RESEND_MS = 20_000;
  const NOT_KEPT = ["csrfmiddlewaretoken", "in_vault", "draft"];
  const header = () => document.querySelector("[data-vault]")?.dataset ?? {};
  const hidden = (name, value) => Object.assign(document.createElement("input"), { type: "hidden", name, value });

  window.completionsFor = (kind, q) =>
    fetch(`${header().completions}?${new URLSearchParams({ kind, q })}`).then((response) => response.json()).then((reply) => reply.choices).catch(() => []);

  function sendOnce(event) {
    const form = event.target;
    if (event.defaultPrevented || form.method !== "post") return;
    if (Date.now() - form.sentAt < RESEND_MS) return event.preventDefault();
    form.sentAt = Date.now();
  }

  // The server names in a cookie the draft that it has saved.
  function forgetSavedDraft() {
    const saved = document.cookie.match(/(?:^|; )graphium_saved=([^;]+)/);
    if (!saved) return;
    localStorage.removeItem(decodeURIComponent(saved[1]));
    document.cookie = "graphium_saved=; path=/; max-age=0";
  }

  // A draft carries the version that was opened, so the server merges it with what has changed since.
  function keepDraft(form) {
    const address = new URL(form.getAttribute("action") ?? "", location.href);
    // A merge names its pages in the query.
    const key = ["draft", header().user, header().vault, address.pathname, ...address.searchParams.getAll("page").sort()].join(" ");
    const isText = (field) => field.matches("textarea, input:is([type=text], [type=hidden], :not([type]))");
    const fields = [...form.elements].filter((field) => field.name && isText(field) && !NOT_KEPT.includes(field.name));
    const draft = JSON.parse(localStorage.getItem(key) ?? "{}");
    form.append(hidden("draft", key));
    const store = () => localStorage.setItem(key, JSON.stringify(Object.fromEntries(fields.map((one) => [one.name, one.value]))));
    form.addEventListener("input", () => {
      form.hasTyping = true;
      store();
    });
    // Two tabs with a new note share a key, and saving one must not drop the other's draft.
    window.addEventListener("storage", (event) => event.key === key && !event.newValue && form.hasTyping && store());
    const differing = fields.filter((field) => field.name in draft && field.value !== draft[field.name]);
    if (header().method === "POST" || differing.every((field) => field.type === "hidden")) return;
    differing.forEach((field) => (field.value = draft[field.name]));
    const notice = document.getElementById("draft-notice").content.firstElementChild.cloneNode(true);
    notice.querySelector("button").addEventListener("click", () => {
      localStorage.removeItem(key);
      location.replace(location.href.split("#")[0]);
    });
    form.prepend(notice);
    form.closest("details")?.setAttribute("open", "");
  }

  function suggestFolders(field) {
    const list = Object.assign(document.createElement("datalist"), { id: `${field.id}-choices` });
    const fill = async () => list.replaceChildren(...(await completionsFor("folder", field.value)).map(([text]) => new Option("", text)));
    field.after(list);
    field.setAttribute("list", list.id);
    for (const name of ["focus", "input"]) field.addEventListener(name, fill);
  }

  // django-unfold would write a chosen file's name into the nearest text field.
  window.addEventListener("change", (event) => event.target.type === "file" && event.stopPropagation(), true);
  window.addEventListener("submit", sendOnce);
  window.addEventListener("pageshow", () => [...document.forms].forEach((form) => delete form.sentAt));
  document.addEventListener("DOMContentLoaded", () => {
    forgetSavedDraft();
    for (const form of document.querySelectorAll("form[method=post]")) {
      // Another tab may switch vaults while a form is open here.
      form.append(hidden("in_vault", header().vault ?? ""));
      if (form.querySelector("textarea")) keepDraft(form);
    }
    for (const choice of document.querySelectorAll("[data-submits]")) choice.addEventListener("change", () => choice.form.requestSubmit());
    document.querySelectorAll("[data-complete=folder]").forEach(suggestFolders);
    // On a shared computer the next person should not find them.
    document.querySelector("form[action*=logout]")?.addEventListener("submit", () => {
      Object.keys(localStorage).forEach((key) => key.startsWith("draft ") && localStorage.removeItem(key));
    });
  });
})();
